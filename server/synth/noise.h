#pragma once

#include <algorithm>
#include <cstdint>

#include "common/time.h"

namespace rankscope::synth {

/// Keeps apart the random numbers of different purposes.
enum class Stream : std::uint8_t { work, halo, samples, choices };

/// Random numbers (SplitMix64) that depend on their key alone, so that any rank can work out another's.
/// Unlike <random>'s distributions, they are the same with every standard library.
class Noise {
 public:
  Noise(std::uint64_t seed, std::uint32_t rank, std::uint64_t segment, Stream stream)
      : state_(mix(mix(mix(seed) + rank) + (segment << 3 | static_cast<std::uint64_t>(stream)))) {}

  std::uint64_t below(std::uint64_t bound) {
    return static_cast<std::uint64_t>(static_cast<unsigned __int128>(next()) * bound >> 64);
  }
  Time between(Time least, Time most) { return least + static_cast<Time>(below(most - least + 1)); }

  /// A length about `mean`, bell-shaped and within 3.5 deviations. `spread` is the deviation's share of it.
  Time around(Time mean, double spread) {
    constexpr double kMean = 2 * 65535.0;  // Of a sum of four 16-bit numbers.
    constexpr double kDeviation = 37837.2;
    const std::uint64_t bits = next();
    const auto sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    const double deviations = (static_cast<double>(sum) - kMean) * (1 / kDeviation);
    return std::max<Time>(1, mean + static_cast<Time>(static_cast<double>(mean) * spread * deviations));
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  std::uint64_t next() { return mix(state_ += 0x9E3779B97F4A7C15); }

  std::uint64_t state_;
};

}  // namespace rankscope::synth
