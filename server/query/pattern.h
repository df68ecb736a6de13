#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "server/store/track_slots.h"

namespace re2 {
class RE2;
}

namespace rankscope {

namespace pb {
class Pattern;
}

/// A pattern of the protocol. Matching takes linear time. An empty pattern matches everything.
class Matcher {
 public:
  /// Throws if it is malformed or too large.
  explicit Matcher(const pb::Pattern& pattern);
  ~Matcher();

  bool matches_all() const { return !expression_; }
  bool operator()(std::string_view name) const;

 private:
  std::unique_ptr<re2::RE2> expression_;
};

/// Some functions of a trace. Packable.
class FunctionSet {
 public:
  /// All of them.
  FunctionSet() = default;
  FunctionSet(const Trace& trace, const pb::Pattern& pattern, const Executor& executor);
  explicit FunctionSet(std::span<const FunctionId> functions);

  bool is_all() const { return all_; }
  bool is_empty() const;
  bool contains(FunctionId function) const {
    return all_ || (function / 64 < bits_.size() && (bits_[function / 64] >> function % 64 & 1) != 0);
  }
  /// For each context, whether one of these functions is on its stack.
  std::vector<std::uint8_t> contexts_under(const CallTree& tree) const;

  auto fields() { return std::tie(all_, bits_); }

 private:
  bool all_ = true;
  std::vector<std::uint64_t> bits_;
};

/// For the slots of these functions, down to `max_depth`. Null if that is every slot.
std::unique_ptr<SlotFilter> slot_filter(const CallTree& tree, const FunctionSet& functions,
                                        std::uint32_t max_depth = kMaxDepth);

}  // namespace rankscope
