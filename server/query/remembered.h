#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "server/query/query.h"

namespace rankscope {

/// What `make` gave for this trace before, or gives now. `make` may run jobs. A `name` must always go with
/// one type.
template <class T, class Make>
T remembered(Query& query, const std::string& name, Make make) {
  struct Memory {
    std::mutex mutex;
    std::optional<T> value;
  };
  const auto memory = query.executor().front().cache.get<Memory>(
      name + std::to_string(query.trace().serial()), [] { return std::make_shared<Memory>(); });
  if (const std::lock_guard lock(memory->mutex); memory->value) return *memory->value;
  T value = make();
  const std::lock_guard lock(memory->mutex);
  memory->value = value;
  return value;
}

}  // namespace rankscope
