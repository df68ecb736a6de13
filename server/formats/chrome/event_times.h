#pragma once

#include <optional>

#include "server/formats/chrome/document.h"

namespace rankscope::chrome {

/// What can be told of an event without knowing any other.
struct EventTimes {
  /// Its `dur` is unusable, so that only its begin counts.
  static constexpr Time kDropped = -kTimeLimit;

  Time time = 0;  ///< Not of metadata.
  Time end = 0;   ///< Of a complete event: a time, `TraceSink::kOpenEnd` or `kDropped`.
};

/// Of the `document`'s latest event. It warns of what is wrong, and gives nothing if the event is of no use.
std::optional<EventTimes> read_times(const Event& event, const Document& document);

}  // namespace rankscope::chrome
