#include "server/derive/subtrace.h"

#include <fmt/core.h>

namespace rankscope {

std::string name_with_lane(const Trace& trace, const TrackRecord& track) {
  const std::string_view name = trace.text(track.own_name);
  if (track.lane == 0) return std::string(name);
  return fmt::format("{}{}(lane {})", name, name.empty() ? "" : " ", track.lane + 1);
}

}  // namespace rankscope
