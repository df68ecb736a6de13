#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/model/roles.h"

namespace rankscope {

/// The most functions on one stack. Deeper calls are counted as part of their caller.
inline constexpr std::uint32_t kMaxDepth = UINT16_MAX;

struct ContextRecord {
  ContextId parent;
  FunctionId function;
};

/// The calling-context tree, numbered depth-first with children by name. Thread-safe.
class CallTree {
 public:
  /// `records[0]` is the root, and `meanings` go by function. Throws unless the numbering is depth-first.
  CallTree(std::span<const ContextRecord> records, std::span<const Meaning> meanings);
  /// Uses the `tables` of an earlier tree where they lie, so that the processes of a host share their memory.
  /// They must outlive it, and be aligned to 8 bytes. Throws unless they are those of a tree.
  CallTree(std::string_view tables, std::size_t contexts, std::size_t functions);
  CallTree(const CallTree&) = delete;
  CallTree& operator=(const CallTree&) = delete;

  std::string_view tables() const { return tables_; }

  std::uint32_t size() const { return size_; }
  ContextId parent(ContextId context) const { return records_[context].parent; }
  /// kNone for the root.
  FunctionId function(ContextId context) const { return records_[context].function; }
  /// The number of functions on the stack, so 0 for the root.
  std::uint32_t height(ContextId context) const { return heights_[context]; }
  std::uint32_t max_height() const { return max_height_; }
  /// The subtree of `context` is the ids from it to just below this.
  ContextId subtree_end(ContextId context) const { return subtree_ends_[context]; }
  /// Whether `outer` is `inner` or one of its callers.
  bool encloses(ContextId outer, ContextId inner) const {
    return outer <= inner && inner < subtree_end(outer);
  }
  /// What time here counts as: that of the outermost waiting function on the stack, else of the innermost
  /// one that is not compute.
  Category category(ContextId context) const { return categories_[context]; }
  bool waiting(ContextId context) const { return is_waiting(category(context)); }
  /// What time here is spent on: that of the outermost call whose callees only carry it out, like those of
  /// MPI_Send, else that of the innermost call. The root is an annotation: nothing is recorded there.
  Role role(ContextId context, Side side) const { return calls_[context].role_on(side); }
  /// The function that has that role on the host.
  FunctionId role_function(ContextId context) const { return calls_[context].function; }
  /// Whether it, or one of its callees, is a call that can wait for another process.
  bool communicates(ContextId context) const { return calls_[context].communicates != 0; }
  /// Whether one of its callers is the same function.
  bool recursive(ContextId context) const { return calls_[context].recursive != 0; }

  /// For each context, itself or its ancestor that has `height`.
  std::vector<ContextId> cut_at(std::uint32_t height) const;

  /// Tells in O(1) how many functions two stacks have in common.
  ///
  /// In depth-first order the lowest context after `a`, up to `b`, is a child of their common ancestor,
  /// so this is a range minimum, taken from a sparse table. For a large tree that has only the rows of short
  /// ranges, and a second one covers whole blocks.
  class Overlap {
   public:
    /// Requires a < b.
    std::uint32_t rising(ContextId a, ContextId b) const {
      if (b - a > longest_) [[unlikely]]
        return far_minimum(a + 1, b + 1) - 1U;
      return minimum(minima_, stride_, a + 1, b + 1) - 1U;
    }
    std::uint32_t operator()(ContextId a, ContextId b) const {
      return a == b ? minima_[a] : rising(std::min(a, b), std::max(a, b));
    }

   private:
    friend CallTree;
    static std::uint16_t minimum(const std::uint16_t* table, std::size_t stride, ContextId begin,
                                 ContextId end) {
      const unsigned level = std::bit_width(end - begin) - 1;
      const std::uint16_t* row = table + level * stride;
      return std::min(row[begin], row[end - (1U << level)]);
    }
    std::uint16_t far_minimum(ContextId begin, ContextId end) const {
      const std::uint16_t* blocks = minima_ + kShortRows * stride_;
      const std::uint16_t* windows = blocks - stride_;
      return std::min({windows[begin], windows[end - kBlock],
                       minimum(blocks, stride_ / kBlock, (begin + kBlock - 1) / kBlock, end / kBlock)});
    }

    const std::uint16_t* minima_ = nullptr;
    std::size_t stride_ = 0;
    std::uint32_t longest_ = 0;  ///< Of the ranges in the first table.
  };
  Overlap overlap() const {
    Overlap overlap;
    overlap.minima_ = heights_;
    overlap.stride_ = size_;
    overlap.longest_ = size_ > kMostInOneTable ? 2 * kBlock - 1 : size_;
    return overlap;
  }

 private:
  /// A whole table of so many contexts takes 2 MB, about what a processor's cache holds.
  static constexpr std::uint32_t kMostInOneTable = 1 << 16;
  static constexpr std::uint32_t kShortRows = 5;
  static constexpr std::uint32_t kBlock = 1 << (kShortRows - 1);

  struct Call {
    FunctionId function = kNone;
    Role role = Role::annotation;
    Role gpu_role = Role::annotation;
    std::uint8_t communicates = 0;
    std::uint8_t recursive = 0;

    Role role_on(Side side) const { return side == Side::gpu ? gpu_role : role; }
  };
  static std::size_t minima_count(std::size_t contexts);
  static std::size_t table_bytes(std::size_t contexts);
  void use_tables(std::string_view tables, std::size_t contexts);
  void give_meaning(ContextId context, std::span<const Meaning> meanings);
  bool is_sound(ContextId context, std::size_t functions) const;
  /// Calls `visit(entry, value)` for each entry of the sparse table above its first row.
  template <class Visit>
  void for_each_minimum(Visit visit) const;

  std::vector<std::uint64_t> own_tables_;  ///< Empty if they lie elsewhere. Only these are ever written to.
  std::string_view tables_;
  std::uint32_t size_ = 0;
  std::uint32_t max_height_ = 0;
  // The tables, in their order.
  ContextRecord* records_ = nullptr;
  Call* calls_ = nullptr;
  ContextId* subtree_ends_ = nullptr;
  std::uint16_t* heights_ = nullptr;  ///< The first row of the sparse table.
  Category* categories_ = nullptr;
};

}  // namespace rankscope
