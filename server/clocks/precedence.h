#pragma once

#include <compare>
#include <cstdint>

#include "common/time.h"

namespace rankscope {

/// An event on one clock that truly came no later than an event on another, such as a send and its receive.
/// Clocks are numbered by their process's place in the trace's list.
struct Precedence {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Time sent = 0;  ///< As each clock recorded it.
  Time received = 0;
  bool is_message = false;  ///< Otherwise it is of a collective, and less sure.

  auto operator<=>(const Precedence&) const = default;
};

}  // namespace rankscope
