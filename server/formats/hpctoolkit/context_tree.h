#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "server/model/sink.h"

namespace rankscope::hpctoolkit {

inline constexpr std::string_view kUnknownFunction = "<unknown>";

/// Collects the call path of each id that records may hold, for either kind of tree file.
class ContextTree {
 public:
  explicit ContextTree(TraceSink& sink) : sink_(sink) {}

  /// An inlined procedure is a function of its own, "[I] NAME".
  FunctionRef function(std::string_view name, bool inlined = false);
  void locate(FunctionRef function, std::string_view file, std::uint32_t line);
  ContextRef call(ContextRef caller, FunctionRef callee);
  void assign(std::uint32_t id, ContextRef context);

  bool empty() const { return ids_.empty(); }
  /// Hands the ids to the sink.
  void finish();

 private:
  TraceSink& sink_;
  FunctionRef no_activity_ = FunctionRef::none;
  std::optional<ContextRef> no_activity_root_;
  std::vector<std::pair<std::uint32_t, ContextRef>> ids_;
};

std::string_view last_component(std::string_view path);

}  // namespace rankscope::hpctoolkit
