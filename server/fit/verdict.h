#pragma once

#include <optional>
#include <string>

#include "server/fit/overhead.h"
#include "server/fit/samples.h"

namespace rankscope {

/// An overhead for one kind of call, and how well it describes the trace.
struct FitVerdict {
  struct Errors {
    double median_share = 0;
    double max_share = 0;
    double max_nanoseconds = 0;
  };

  std::vector<SizePoint> points;
  std::optional<std::string> value;  ///< Absent if the trace cannot support one.
  std::size_t outliers = 0;
  std::optional<Errors> errors;  ///< Of `value` as it is written, at the points that are no outliers.
  std::string note;
};

/// Fits a string to the samples, unless one is `given`.
FitVerdict judge_samples(const Manifest& manifest, CallKind kind, const CallSamples& samples,
                         const std::optional<std::string>& given);

}  // namespace rankscope
