#pragma once

#include <cstdint>
#include <span>

namespace rankscope::client {

/// 0xRRGGBB
using Color = std::uint32_t;

inline constexpr Color kPaper = 0xffffff;
inline constexpr Color kInk = 0x1c2128;
inline constexpr Color kFaintInk = 0x5b6470;
inline constexpr Color kRule = 0xc5cad1;
/// Where a plot holds nothing.
inline constexpr Color kBlank = 0xf6f7f9;

/// `share` 0 gives `from`, and 1 gives `to`.
Color mix(Color from, Color to, double share);

/// Ink or paper, whichever is easier to read on `background`.
Color readable_on(Color background);

/// `wanted`, or if that is easily confused with one that is `taken`, the nearest lighter, darker or greyer
/// shade of it that is not.
Color set_apart(Color wanted, std::span<const Color> taken);

/// From blue at 0 to red at 1.
Color heat(double share);

}  // namespace rankscope::client
