#pragma once

#include <cstdint>
#include <vector>

#include "server/model/call_tree.h"

namespace rankscope {

/// A calling-context tree numbered in the order of discovery. Not thread-safe.
///
/// The children of a busy context are found in a hash table; with Abseil's, a call takes 1.3 to 1.5 times as
/// long. Those of others are in a list. Where each iteration has its own name, most contexts are seldom
/// visited, and would only push the table out of the processor's cache.
class GrowingTree {
 public:
  GrowingTree() : nodes_{{kIdle, kNone}}, table_(1024) {}

  /// Adds the context if it is new. Requires a parent below kMaxDepth.
  ContextId child(ContextId parent, FunctionId function) {
    if (nodes_[parent].steps < kStepsOfBusy) return listed_child(parent, function);
    // A name that comes only once never gets into the table.
    if (function >= first_of_.size() || first_of_[function] == kIdle) return add(parent, function);
    const Entry& entry = find(parent, function);
    return entry.child != kIdle ? entry.child : unentered_child(parent, function);
  }
  /// Adds the contexts of another tree, whose functions become `functions`. Returns what each has become.
  std::vector<ContextId> add_all(std::span<const ContextRecord> others,
                                 std::span<const FunctionId> functions);
  ContextId parent(ContextId context) const { return nodes_[context].parent; }
  FunctionId function(ContextId context) const { return nodes_[context].function; }
  std::uint32_t height(ContextId context) const { return nodes_[context].height; }
  std::vector<ContextRecord> records() const;

 private:
  /// After about this many steps through its list, entering a context's children has paid.
  static constexpr std::uint16_t kStepsOfBusy = 128;

  struct Node {
    ContextId parent;
    FunctionId function;
    ContextId earlier_sibling = kIdle;
    ContextId latest_child = kIdle;
    std::uint16_t height = 0;
    std::uint16_t steps = 0;
  };
  struct Entry {
    ContextId parent;
    FunctionId function;
    ContextId child;  ///< kIdle in a free entry.
  };

  Entry& find(ContextId parent, FunctionId function) {
    std::size_t place = (std::uint64_t{parent} << 32 | function) * 0x9e3779b97f4a7c15 >> table_shift_;
    for (;; place = (place + 1) & (table_.size() - 1)) {
      Entry& entry = table_[place];
      if ((entry.parent == parent && entry.function == function) || entry.child == kIdle) return entry;
    }
  }
  ContextId listed_child(ContextId parent, FunctionId function);
  ContextId unentered_child(ContextId parent, FunctionId function);
  ContextId add(ContextId parent, FunctionId function);
  /// Into the table. Returns its argument.
  ContextId enter(ContextId context);

  std::vector<Node> nodes_;
  std::vector<ContextId> first_of_;  ///< By function: its first context, which the table may lack, or kIdle.
  std::vector<Entry> table_;         ///< Open addressing; at most half full.
  std::size_t entries_ = 0;
  int table_shift_ = 64 - 10;
};

}  // namespace rankscope
