#include "client/cli/whole_answer.h"

#include <algorithm>

namespace rankscope::client {

WholeAnswer::WholeAnswer(Invocation& invocation, const pb::Request& request) {
  invocation.trace().tables(request, [&](const pb::Table& batch) { batches_.push_back(batch); });
}

TableView WholeAnswer::record() const {
  if (batches_.empty() || batches_.front().rows() != 1) fail_protocol("an answer lacks its record");
  return TableView(batches_.front());
}

void WholeAnswer::for_each_row(std::string_view table,
                               const std::function<void(const TableView&, std::size_t)>& visit) const {
  for (const pb::Table& batch : batches_) {
    if (batch.name() != table) continue;
    const TableView view(batch);
    for (std::size_t row = 0; row < view.rows(); ++row) visit(view, row);
  }
}

void WholeAnswer::print(Invocation& invocation, std::initializer_list<std::string_view> tables) const {
  invocation.print([&](const Invocation::AddTable& add) {
    for (const pb::Table& batch : batches_) {
      if (batch.name().empty() || std::ranges::count(tables, batch.name()) > 0) add(batch);
    }
  });
}

}  // namespace rankscope::client
