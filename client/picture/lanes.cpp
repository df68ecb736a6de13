#include "client/picture/lanes.h"

#include <algorithm>
#include <cmath>

namespace rankscope::client {

Lane resample(const Row& row, const pb::FrameHeader& header, Interval window, std::size_t pixels) {
  const auto width = static_cast<double>(pixels);
  const double pixels_per_ns = width / static_cast<double>(window.length());
  // Subtracting first keeps late, short windows precise.
  const auto origin_ns = static_cast<double>(__int128{header.from_ns()} - window.begin);
  const auto pixel_of = [&](std::uint32_t column) {
    return std::clamp((origin_ns + static_cast<double>(header.cell_ns()) * column) * pixels_per_ns, 0.0,
                      width);
  };
  Lane lane(pixels);
  std::vector<double> covered(pixels);
  row.for_each_run([&](std::uint32_t column, std::uint32_t columns, Cell cell) {
    if (cell.context == 0) return;
    const double left = pixel_of(column);
    const double right = pixel_of(column + columns);
    for (auto pixel = static_cast<std::size_t>(left); static_cast<double>(pixel) < right; ++pixel) {
      const auto edge = static_cast<double>(pixel);
      const double cover = std::min(right, edge + 1) - std::max(left, edge);
      if (cover <= covered[pixel]) continue;
      covered[pixel] = cover;
      lane[pixel] = cell;
    }
  });
  return lane;
}

std::vector<Lane> unfold_lane(const Lane& lane, const ContextTree& tree) {
  std::vector<Lane> lanes(1, Lane(lane.size()));
  for (std::size_t pixel = 0; pixel < lane.size(); ++pixel) {
    const std::vector<std::uint32_t> path = tree.path(lane[pixel].context);
    if (path.size() > lanes.size()) lanes.resize(path.size(), Lane(lane.size()));
    for (std::size_t depth = 0; depth < path.size(); ++depth)
      lanes[depth][pixel] = {path[depth], lane[pixel].shares};
  }
  return lanes;
}

}  // namespace rankscope::client
