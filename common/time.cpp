#include "common/time.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

namespace rankscope {

std::string readable_duration(Time duration) {
  constexpr std::array<std::pair<double, const char*>, 3> kUnits{{{1e9, "s"}, {1e6, "ms"}, {1e3, "us"}}};
  for (const auto& [length, unit] : kUnits) {
    const double value = static_cast<double>(duration) / length;
    const double size = std::abs(value);
    if (size >= 0.9995)
      return fmt::format("{:.{}f} {}", value, size < 9.995 ? 2 : size < 99.95 ? 1 : 0, unit);
  }
  return fmt::format("{} ns", duration);
}

}  // namespace rankscope
