#include "server/launched/launch_tree.h"

#include <map>

namespace rankscope {
namespace {

/// An attribute with more values is an id of the call, and would make the answer as long as the trace.
constexpr std::size_t kMostValues = 200'000;

}  // namespace

void LaunchedCost::add(const LaunchedCost& more) {
  *this = {launches + more.launches, checked_sum(inclusive, more.inclusive),
           checked_sum(exclusive, more.exclusive), checked_sum(flops_time, more.flops_time),
           flops + more.flops};
}

LaunchTree::NodeId LaunchTree::node(const Key& key) {
  const auto [found, is_new] = node_ids_.try_emplace(key, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back({key});
  return found->second;
}

std::uint32_t LaunchTree::value_id(const std::string& value) {
  const auto [found, is_new] = value_ids_.try_emplace(value, static_cast<std::uint32_t>(values_.size()));
  if (is_new) values_.push_back(value);
  if (values_.size() > kMostValues) {
    fail(ErrorCode::limit, "the attribute has over {} values; split by another, or in a shorter window",
         kMostValues);
  }
  return found->second;
}

LaunchTree::NodeId LaunchTree::call(NodeId caller, FunctionId function,
                                    const std::optional<std::string>& value) {
  return node({caller, function, value ? value_id(*value) : kNone, 0});
}

void LaunchTree::merge(LaunchTree&& more) {
  std::vector<NodeId> own_ids{kRoot};
  for (auto [key, cost] : std::span(more.nodes_).subspan(1)) {
    key.parent = own_ids[key.parent];
    if (key.value != kNone) key.value = value_id(more.values_[key.value]);
    add(own_ids.emplace_back(node(key)), cost);
  }
}

std::vector<LaunchTree::TreeRow> LaunchTree::depth_first() const {
  std::vector<TreeRow> rows;
  rows.reserve(nodes_.size());
  for (const auto& [key, cost] : nodes_) {
    const auto value =
        key.value == kNone ? std::nullopt : std::optional<std::string_view>(values_[key.value]);
    rows.push_back(
        {{key.function, value, cost}, key.parent == kRoot ? 0 : rows[key.parent].depth + 1, key.on_gpu != 0});
  }
  const auto parent_of = [&](NodeId id) { return nodes_[id].key.parent; };
  std::vector<NodeId> order;
  order.reserve(nodes_.size());
  for (auto id = static_cast<NodeId>(nodes_.size() - 1); id > kRoot; --id) {
    rows[parent_of(id)].row.cost.add({rows[id].row.cost.launches, rows[id].row.cost.inclusive});
    order.push_back(id);
  }
  std::ranges::sort(order, {}, [&](NodeId id) {
    const Row& row = rows[id].row;
    return std::tuple(parent_of(id), -row.cost.inclusive, row.function, row.value, rows[id].on_gpu);
  });

  std::vector<TreeRow> listed;
  listed.reserve(order.size());
  for (std::vector pending{kRoot}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id != kRoot) listed.push_back(rows[id]);
    std::ranges::reverse_copy(std::ranges::equal_range(order, id, {}, parent_of),
                              std::back_inserter(pending));
  }
  return listed;
}

std::vector<LaunchTree::Row> LaunchTree::by_function() const {
  struct Total {
    LaunchedCost cost;
    std::uint32_t times_on_stack = 0;
  };
  std::map<std::pair<FunctionId, std::optional<std::string_view>>, Total> totals;
  std::vector<Total*> stack;
  for (const auto& [row, depth, on_gpu] : depth_first()) {
    for (; stack.size() > depth; stack.pop_back()) --stack.back()->times_on_stack;
    if (on_gpu) continue;
    Total& total = *stack.emplace_back(&totals[{row.function, row.value}]);
    total.cost.add(total.times_on_stack++ == 0 ? row.cost : LaunchedCost{.exclusive = row.cost.exclusive});
  }
  std::vector<Row> rows;
  rows.reserve(totals.size());
  for (const auto& [key, total] : totals) rows.push_back({key.first, key.second, total.cost});
  std::ranges::stable_sort(
      rows, {}, [](const Row& row) { return std::pair(-row.cost.exclusive, -row.cost.inclusive); });
  return rows;
}

}  // namespace rankscope
