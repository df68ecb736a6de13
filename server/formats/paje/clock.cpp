#include "server/formats/paje/clock.h"

#include "common/error.h"
#include "server/formats/input/numbers.h"

namespace rankscope::paje {

Clock::Clock(std::optional<std::int64_t> unit_ns) : unit_factor_(unit_ns.value_or(1'000'000'000)) {
  if (unit_factor_ <= 0) fail(ErrorCode::bad_request, "the time unit must be at least 1ns");
  for (; unit_factor_ % 10 == 0; unit_factor_ /= 10) ++unit_power_;
}

bool Clock::read(std::string_view text) {
  FineTime fine;
  if (!parse_decimal(text, unit_power_, fine)) return false;
  const Time time = (unit_factor_ == 1 ? fine : fine.times(unit_factor_)).rounded();
  if (!is_valid_time(time)) return false;
  now_ = time;
  return true;
}

}  // namespace rankscope::paje
