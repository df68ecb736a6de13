#include "server/import/growing_tree.h"

#include <utility>

#include "common/error.h"

namespace rankscope {

std::vector<ContextId> GrowingTree::add_all(std::span<const ContextRecord> others,
                                            std::span<const FunctionId> functions) {
  std::vector<ContextId> numbers(1, kIdle);
  numbers.reserve(others.size());
  for (const ContextRecord other : others.subspan(1))
    numbers.push_back(child(numbers[other.parent], functions[other.function]));
  return numbers;
}

std::vector<ContextRecord> GrowingTree::records() const {
  std::vector<ContextRecord> records;
  records.reserve(nodes_.size());
  for (const Node& node : nodes_) records.push_back({node.parent, node.function});
  return records;
}

[[gnu::noinline]] ContextId GrowingTree::listed_child(ContextId parent, FunctionId function) {
  ContextId found = nodes_[parent].latest_child;
  for (; found != kIdle && nodes_[found].function != function; found = nodes_[found].earlier_sibling)
    ++nodes_[parent].steps;
  if (found == kIdle) found = add(parent, function);
  if (++nodes_[parent].steps < kStepsOfBusy) return found;
  for (ContextId each = nodes_[parent].latest_child; each != kIdle; each = nodes_[each].earlier_sibling)
    enter(each);
  return found;
}

[[gnu::noinline]] ContextId GrowingTree::unentered_child(ContextId parent, FunctionId function) {
  const ContextId first = first_of_[function];
  return enter(nodes_[first].parent == parent ? first : add(parent, function));
}

[[gnu::noinline]] ContextId GrowingTree::add(ContextId parent, FunctionId function) {
  if (nodes_.size() >= kNone / 2) fail(ErrorCode::limit, "the trace has more than 2^31 different call paths");
  const auto added = static_cast<ContextId>(nodes_.size());
  if (function >= first_of_.size()) first_of_.resize(std::size_t{function} + 1);
  if (first_of_[function] == kIdle) first_of_[function] = added;
  nodes_.push_back({.parent = parent,
                    .function = function,
                    .earlier_sibling = std::exchange(nodes_[parent].latest_child, added),
                    .height = static_cast<std::uint16_t>(height(parent) + 1)});
  return added;
}

ContextId GrowingTree::enter(ContextId context) {
  if (++entries_ * 2 > table_.size()) {
    --table_shift_;
    for (const Entry& entry : std::exchange(table_, std::vector<Entry>(table_.size() * 2))) {
      if (entry.child != kIdle) find(entry.parent, entry.function) = entry;
    }
  }
  find(parent(context), function(context)) = {parent(context), function(context), context};
  return context;
}

}  // namespace rankscope
