#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "client/lib/frame.h"
#include "proto/frame.pb.h"

namespace rankscope::client {

/// The part of the calling-context tree that has been fetched so far.
class ContextTree {
 public:
  struct Node {
    std::uint32_t parent = 0;  // 0 for an outermost function.
    std::uint32_t function = 0;
    std::uint32_t depth = 0;
    std::optional<pb::Category> category;
  };

  /// Throws if a context comes before its parent, or if the tree grows absurdly large.
  void add(const pb::Contexts& contexts);

  /// These throw if the server has not sent what is asked for.
  const Node& node(std::uint32_t context) const;
  const pb::Function& function(std::uint32_t context) const;
  /// What time in the context counts as, which may be the category of a caller.
  pb::Category category(std::uint32_t context) const;
  /// The contexts from the outermost down to this one.
  std::vector<std::uint32_t> path(std::uint32_t context) const;

  bool has(std::uint32_t context) const { return nodes_.contains(context); }

 private:
  std::unordered_map<std::uint32_t, Node> nodes_;
  std::unordered_map<std::uint32_t, pb::Function> functions_;
  std::uint64_t bytes_held_ = 0;
};

/// The contexts that the frame's cells name, each once, in rising order.
std::vector<std::uint32_t> contexts_in(const Frame& frame);

}  // namespace rankscope::client
