#pragma once

#include <optional>
#include <span>

namespace rankscope {

/// A clock's error in nanoseconds, over its own span of time, which is scaled to run from -1 to 1.
struct ClockLine {
  double offset = 0;
  double slope = 0;

  double at(double place) const { return offset + slope * place; }
};

/// A limit on a clock's error at one place of its span.
struct ErrorBound {
  double place;
  double error;
};

/// The steepest slopes that a line may have.
struct SlopeLimits {
  double shown = 0;     ///< Where the ceilings clearly follow one.
  double demanded = 0;  ///< Where no level line fits.
};

/// The likeliest line below all `ceilings` and above all `floors`; if there is none, the nearest miss.
///
/// The quickest arrivals follow the ceilings closely, whereas a floor lies off by however long the process
/// waited. So the line runs `latency` below the ceilings, or midway if there is less room or no latency is
/// known.
ClockLine line_between(std::span<const ErrorBound> floors, std::span<const ErrorBound> ceilings,
                       std::optional<double> latency, SlopeLimits limits);

}  // namespace rankscope
