#include "client/cli/whole_answer.h"

#include <algorithm>

namespace rankscope::client {

WholeAnswer::WholeAnswer(Invocation& invocation, const pb::Request& request) {
  invocation.trace().tables(request, [&](const pb::Table& batch) { batches_.push_back(batch); });
}

const pb::Table& WholeAnswer::record_batch() const {
  if (batches_.empty() || batches_.front().rows() != 1) fail_protocol("an answer lacks its record");
  return batches_.front();
}

void WholeAnswer::print(Invocation& invocation, std::initializer_list<std::string_view> tables) const {
  invocation.print([&](const Invocation::AddTable& add) {
    for (const pb::Table& batch : batches_) {
      if (batch.name().empty() || std::ranges::count(tables, batch.name()) > 0) add(batch);
    }
  });
}

}  // namespace rankscope::client
