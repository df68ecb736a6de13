#include "server/formats/paje/variables.h"

#include <fmt/core.h>

#include <set>

namespace rankscope::paje {
namespace {

/// SimGrid declares a category X as the two variable types pX, on hosts, and bX, on links.
std::set<std::string> declared_categories(const std::deque<Type>& types) {
  std::set<std::string> on_hosts;
  for (const Type& type : types) {
    if (type.is_variable && type.name.size() > 1 && type.name[0] == 'p') on_hosts.insert(type.name.substr(1));
  }
  std::set<std::string> categories;
  for (const Type& type : types) {
    if (type.is_variable && type.name.starts_with('b') && on_hosts.contains(type.name.substr(1))) {
      categories.insert(type.name.substr(1));
    }
  }
  return categories;
}

constexpr std::string_view kFlopRate = "flop/s";
constexpr std::string_view kByteRate = "byte/s";

std::string_view unit_of(std::string_view name, ContainerKind role) {
  if (name.ends_with("_used")) name.remove_suffix(std::string_view("_used").size());
  if (role == ContainerKind::host && (name == "speed" || name == "power")) return kFlopRate;
  if (role == ContainerKind::network_link && name == "bandwidth") return kByteRate;
  return role == ContainerKind::network_link && name == "latency" ? "s" : "";
}

void warn_of_empty_categories(TraceSink& sink, const std::set<std::string>& categories,
                              std::string_view path) {
  constexpr std::size_t kMostListBytes = 200;
  std::string list;
  for (const std::string& category : categories) {
    list += list.empty() ? "" : ", ";
    if (list.size() > kMostListBytes) {
      list += "...";
      break;
    }
    list += category;
  }
  sink.warn("empty_categories",
            fmt::format("{} declares tracing categories ({}) but holds no amounts for them: SimGrid 3.20 and "
                        "later add those to speed_used and bandwidth_used a second time instead",
                        path, list),
            categories.size());
}

}  // namespace

CounterRef Variables::counter(Container& container, const Type& type) {
  const auto [entry, added] = variables_.try_emplace(std::uint64_t{container.index} << 32 | type.index);
  if (added) {
    entry->second = {&container, &type,
                     sink_.add_counter({.name = type.name, .scope = container.name, .color = type.color})};
  }
  return entry->second.counter;
}

void Variables::finish(const std::deque<Type>& types, ContainerTree& tree, std::string_view path) {
  const std::set<std::string> categories = declared_categories(types);
  bool has_amounts = false;
  for (const auto& [key, variable] : variables_) {
    const ProcessRef process = tree.process_if_any(*variable.container);
    const std::string& name = variable.type->name;
    CounterInfo& info = sink_.info(variable.counter);
    info.process = process;
    info.end = variable.container->destroyed;
    info.unit = unit_of(name, variable.container->role);
    if ((name.starts_with('p') || name.starts_with('b')) && categories.contains(name.substr(1))) {
      info.category = name.substr(1);
      info.unit = name[0] == 'p' ? kFlopRate : kByteRate;
      has_amounts = true;
    }
  }
  if (!categories.empty() && !has_amounts) warn_of_empty_categories(sink_, categories, path);
}

}  // namespace rankscope::paje
