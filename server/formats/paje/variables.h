#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>

#include "server/formats/paje/containers.h"

namespace rankscope::paje {

/// A file's variables as counters, among them SimGrid's use of hosts and links by category.
class Variables {
 public:
  explicit Variables(TraceSink& sink) : sink_(sink) {}

  CounterRef counter(Container& container, const Type& type);
  /// Gives the counters their units, categories and ends. Requires that all containers have ended.
  void finish(const std::deque<Type>& types, ContainerTree& tree, std::string_view path);

 private:
  struct Variable {
    Container* container;
    const Type* type;
    CounterRef counter;
  };

  TraceSink& sink_;
  std::unordered_map<std::uint64_t, Variable> variables_;
};

}  // namespace rankscope::paje
