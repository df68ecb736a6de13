#include "server/formats/hpctoolkit/context_tree.h"

#include <string>

namespace rankscope::hpctoolkit {

FunctionRef ContextTree::function(std::string_view name, bool inlined) {
  constexpr std::string_view kInlined = "[I] ";
  if (inlined && !name.starts_with(kInlined)) return sink_.function(std::string(kInlined).append(name));
  const FunctionRef found = sink_.function(name);
  if (name == "<no activity>") no_activity_ = found;
  return found;
}

void ContextTree::locate(FunctionRef function, std::string_view file, std::uint32_t line) {
  if (!file.empty()) sink_.describe(function, {.source_file = std::string(file), .source_line = line});
}

ContextRef ContextTree::call(ContextRef caller, FunctionRef callee) {
  const ContextRef context = sink_.context(caller, callee);
  if (caller == ContextRef::idle && callee == no_activity_) no_activity_root_ = context;
  return context;
}

void ContextTree::assign(std::uint32_t id, ContextRef context) {
  if (id != 0) ids_.emplace_back(id, context == no_activity_root_ ? ContextRef::idle : context);
}

void ContextTree::finish() {
  ids_.emplace_back(0, ContextRef::idle);
  sink_.map_ids(ids_);
}

std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace rankscope::hpctoolkit
