#pragma once

#include <cstdint>
#include <vector>

#include "server/model/call_tree.h"

namespace rankscope {

/// A calling-context tree numbered in the order of discovery. Not thread-safe.
/// With Abseil's flat_hash_map in place of its table, a call takes 1.3 to 1.5 times as long.
class GrowingTree {
 public:
  GrowingTree() : records_{{kIdle, kNone}}, heights_{0}, table_(1024) {}

  /// Adds the context if it is new. Requires a parent below kMaxDepth.
  ContextId child(ContextId parent, FunctionId function) {
    const Entry& entry = find(parent, function);
    return entry.child != kIdle ? entry.child : add(parent, function);
  }
  /// Adds the contexts of another tree, whose functions become `functions`. Returns what each has become.
  std::vector<ContextId> add_all(std::span<const ContextRecord> others,
                                 std::span<const FunctionId> functions);
  ContextId parent(ContextId context) const { return records_[context].parent; }
  FunctionId function(ContextId context) const { return records_[context].function; }
  std::uint32_t height(ContextId context) const { return heights_[context]; }
  const std::vector<ContextRecord>& records() const { return records_; }

 private:
  struct Entry {
    ContextId parent;
    FunctionId function;
    ContextId child;  ///< kIdle in a free entry.
  };

  /// Open addressing, since this is looked up for every call of a trace.
  Entry& find(ContextId parent, FunctionId function) {
    std::size_t place = (std::uint64_t{parent} << 32 | function) * 0x9e3779b97f4a7c15 >> table_shift_;
    for (;; place = (place + 1) & (table_.size() - 1)) {
      Entry& entry = table_[place];
      if ((entry.parent == parent && entry.function == function) || entry.child == kIdle) return entry;
    }
  }
  ContextId add(ContextId parent, FunctionId function);

  std::vector<ContextRecord> records_;
  std::vector<std::uint16_t> heights_;
  std::vector<Entry> table_;
  int table_shift_ = 64 - 10;
};

}  // namespace rankscope
