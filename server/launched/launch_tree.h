#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/launched/operator_flops.h"
#include "server/query/launches.h"

namespace rankscope {

/// The GPU work that was launched within some calls.
struct LaunchedCost {
  std::uint64_t launches = 0;
  Time inclusive = 0;
  Time exclusive = 0;
  Time flops_time = 0;  ///< The inclusive time of the calls whose `flops` are known.
  Flops flops = 0;

  void add(const LaunchedCost& more);
};

/// The host's call stacks at launches, with the work as their leaves. Calls of one function are different
/// nodes if they differ in the value of the attribute that the tree is split by. Packable.
class LaunchTree {
 public:
  using NodeId = std::uint32_t;
  static constexpr NodeId kRoot = 0;

  NodeId call(NodeId caller, FunctionId function, const std::optional<std::string>& value);
  NodeId work(NodeId caller, FunctionId kernel) { return node({caller, kernel, kNone, 1}); }
  /// Of that node alone. Only work has `launches` and `inclusive`, which the rows add up for its callers.
  void add(NodeId id, const LaunchedCost& cost) { nodes_[id].cost.add(cost); }
  void merge(LaunchTree&& more);

  bool is_empty() const { return nodes_.size() == 1; }
  bool has_values() const { return !values_.empty(); }

  /// Its value holds as long as the tree does.
  struct Row {
    FunctionId function = kNone;
    std::optional<std::string_view> value;
    LaunchedCost cost;
  };
  struct TreeRow {
    Row row;
    std::uint32_t depth = 0;
    bool on_gpu = false;
  };
  /// The costliest child first.
  std::vector<TreeRow> depth_first() const;
  /// The host's functions, most exclusive time first. Recursion counts once in inclusive time.
  std::vector<Row> by_function() const;

  auto fields() { return std::tie(nodes_, values_); }

 private:
  struct Key {
    NodeId parent = kRoot;
    FunctionId function = kNone;
    std::uint32_t value = kNone;
    std::uint32_t on_gpu = 0;

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const noexcept {
      // Neighbours in the tree stay neighbours in memory.
      return std::size_t{key.parent} * 31 + key.function + std::size_t{key.value} * 0x9e3779b9;
    }
  };
  struct Node {
    Key key;
    LaunchedCost cost;
  };

  NodeId node(const Key& key);
  std::uint32_t value_id(const std::string& value);

  std::vector<Node> nodes_ = {Node()};  ///< A parent comes before its children.
  std::vector<std::string> values_;
  // A tree that was unpacked lacks these, and may only be merged into another.
  std::unordered_map<Key, NodeId, KeyHash> node_ids_;
  std::unordered_map<std::string, std::uint32_t> value_ids_;
};

/// Packable.
struct LaunchTreePlan {
  LaunchScope scope;
  std::string split_by;  ///< The key of an attribute, or empty.
  bool with_flops = false;

  auto fields() { return std::tie(scope, split_by, with_flops); }
};

/// Computed by all ranks. Throws if the trace records no launches, or if no call has the attribute.
LaunchTree launch_tree(Executor& executor, const Trace& trace, const LaunchTreePlan& plan);

}  // namespace rankscope
