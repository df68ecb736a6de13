#include "server/query/function_color.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include "server/model/roles.h"

namespace rankscope {
namespace {

/// A range of colours in the OKLCH space, where equal steps look equal.
struct Shades {
  double first_hue, last_hue, darkest, lightest, dullest, most_vivid;
};

/// By category: blues and violets, reds and pinks, oranges, yellows, greens. Red-green blindness tells greens
/// from the reds of waiting only by their lightness, so they are light.
constexpr std::array<Shades, kCategoryCount> kShades = {{
    {200, 315, 0.44, 0.90, 0.05, 0.15},
    {-12, 36, 0.44, 0.80, 0.09, 0.22},
    {42, 62, 0.62, 0.76, 0.11, 0.18},
    {88, 104, 0.76, 0.90, 0.11, 0.17},
    {128, 168, 0.66, 0.92, 0.07, 0.17},
}};

struct NamedColor {
  std::string_view name;
  std::uint32_t color;
};

/// Chance would give some of MPI's commonest calls the same red. These are spread over the colours of waiting
/// so that the least distance between two of them in OKLab is as great as it can be, 0.11.
constexpr std::array<NamedColor, 15> kMpiColors = {{
    {"allgather", 0x6c411a},
    {"allreduce", 0xde3c3b},
    {"alltoall", 0x811968},
    {"barrier", 0xf2943c},
    {"bcast", 0xa05b11},
    {"finalize", 0xd4a2a7},
    {"init", 0xad8073},
    {"irecv", 0xbb598f},
    {"isend", 0xf7c8de},
    {"recv", 0xa50f11},
    {"reduce", 0x874f65},
    {"send", 0xfa8cd7},
    {"sendrecv", 0xeb53c2},
    {"wait", 0xf06f84},
    {"waitall", 0xb20d8f},
}};

/// Tools write one call as MPI_Send, PMPI_Send, mpi_send_ or MPI_Send().
std::optional<std::uint32_t> mpi_color(std::string_view name) {
  const auto take_word = [&] {
    std::string word;
    for (; !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0; name.remove_prefix(1))
      word += static_cast<char>(std::tolower(static_cast<unsigned char>(name[0])));
    while (name.starts_with('_')) name.remove_prefix(1);
    return word;
  };
  if (const std::string library = take_word(); library != "mpi" && library != "pmpi") return std::nullopt;
  const std::string call = take_word();
  const auto* found = std::ranges::find(kMpiColors, call, &NamedColor::name);
  if (found == kMpiColors.end() || !take_word().empty()) return std::nullopt;
  return found->color;
}

std::uint32_t srgb_of(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  const auto channel = [](double linear) {
    linear = std::clamp(linear, 0.0, 1.0);
    const double encoded = linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint32_t>(std::lround(255 * encoded));
  };
  return channel(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s) << 16 |
         channel(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s) << 8 |
         channel(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

}  // namespace

std::uint32_t function_color(std::string_view name, Category category) {
  if (const auto color = is_waiting(category) ? mpi_color(name) : std::nullopt) return *color;
  const Shades& shades = kShades.at(static_cast<std::size_t>(category));
  const std::uint64_t hash = XXH3_64bits(name.data(), name.size());
  const auto pick = [&](int shift, double low, double high) {
    return std::lerp(low, high, static_cast<double>(hash >> shift & 0xffff) / 0xffff);
  };
  return srgb_of(pick(16, shades.darkest, shades.lightest), pick(32, shades.dullest, shades.most_vivid),
                 pick(0, shades.first_hue, shades.last_hue));
}

}  // namespace rankscope
