#include "server/import/growing_tree.h"

#include "common/error.h"

namespace rankscope {

std::vector<ContextId> GrowingTree::add_all(std::span<const ContextRecord> others,
                                            std::span<const FunctionId> functions) {
  std::vector<ContextId> numbers(1, kIdle);
  for (const ContextRecord other : others.subspan(1))
    numbers.push_back(child(numbers[other.parent], functions[other.function]));
  return numbers;
}

ContextId GrowingTree::add(ContextId parent, FunctionId function) {
  if (records_.size() >= kNone / 2)
    fail(ErrorCode::limit, "the trace has more than 2^31 different call paths");
  const auto added = static_cast<ContextId>(records_.size());
  records_.push_back({parent, function});
  heights_.push_back(static_cast<std::uint16_t>(height(parent) + 1));
  ContextId first_to_enter = added;
  if (records_.size() * 2 > table_.size()) {
    table_.assign(table_.size() * 2, {});
    --table_shift_;
    first_to_enter = 1;
  }
  for (ContextId context = first_to_enter; context <= added; ++context) {
    const ContextRecord& record = records_[context];
    find(record.parent, record.function) = {record.parent, record.function, context};
  }
  return added;
}

}  // namespace rankscope
