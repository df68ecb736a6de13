#include "client/picture/color.h"

#include <algorithm>
#include <cmath>

#include "client/picture/shared_colors.h"

namespace rankscope::client {
namespace {

double channel(Color color, int shift) { return color >> shift & 0xff; }

/// Roughly as the eye sees it. At 100, thin stripes of two colours can be told apart.
double color_distance(Color left, Color right) {
  const auto gap = [&](int shift) { return channel(left, shift) - channel(right, shift); };
  return std::sqrt(2.5 * gap(16) * gap(16) + 4 * gap(8) * gap(8) + 2 * gap(0) * gap(0));
}

}  // namespace

Color mix(Color from, Color to, double share) {
  Color mixed = 0;
  for (const int shift : {16, 8, 0}) {
    mixed |= static_cast<Color>(std::lround(std::lerp(channel(from, shift), channel(to, shift), share)))
             << shift;
  }
  return mixed;
}

Color readable_on(Color background) {
  const double luma =
      0.299 * channel(background, 16) + 0.587 * channel(background, 8) + 0.114 * channel(background, 0);
  return luma > 135 ? kInk : kPaper;
}

Color set_apart(Color wanted, std::span<const Color> taken) {
  constexpr double kEnough = 100;
  const auto clearance = [&](Color color) {
    double nearest = std::min(kEnough, 0.7 * color_distance(color, kBlank));
    for (const Color other : taken) nearest = std::min(nearest, color_distance(color, other));
    return nearest;
  };
  Color best = wanted;
  for (int tenths = 1; tenths <= 6; ++tenths) {
    for (const Color towards : {kPaper, kInk, Color{0x909090}}) {
      const Color shade = mix(wanted, towards, tenths / 10.0);
      if (clearance(shade) > clearance(best)) best = shade;
    }
  }
  return best;
}

Color heat(double share) {
  const double place = (share > 0 ? std::min(share, 1.0) : 0) * (kHeatStops.size() - 1);
  const auto below = std::min(static_cast<std::size_t>(place), kHeatStops.size() - 2);
  return mix(kHeatStops[below], kHeatStops[below + 1], place - static_cast<double>(below));
}

}  // namespace rankscope::client
