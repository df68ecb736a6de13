#include "server/formats/paje/clock.h"

#include <bit>
#include <cstring>

#include "common/error.h"
#include "server/formats/input/numbers.h"

namespace rankscope::paje {

Clock::Clock(std::int64_t unit_ns) : unit_factor_(unit_ns) {
  if (unit_ns <= 0) fail(ErrorCode::bad_request, "the time unit must be at least 1ns");
  for (; unit_factor_ % 10 == 0; unit_factor_ /= 10) ++unit_power_;
  for (Time units = (kTimeLimit - 1) / unit_ns; units >= 10; units /= 10) ++safe_digits_;
}

bool Clock::read(std::string_view text) {
  FineTime fine;
  if (!parse_decimal(text, unit_power_, fine)) return false;
  const Time time = (unit_factor_ == 1 ? fine : fine.times(unit_factor_)).rounded();
  if (!is_valid_time(time)) return false;
  now_ = time;
  passed_size_ = 0;
  return true;
}

bool Clock::pass(std::string_view text) {
  if (text.empty() || text.size() > ByteBlock::kSize) return read(text);
  const ByteBlock block(text.data());
  const std::uint32_t end = 1U << text.size();
  const std::uint32_t others = (block.at_most('0' - 1) | ~block.at_most('9')) & (end - 1);
  const std::size_t digits = std::countr_zero(others | end);
  const bool is_plain = (others & (others - 1)) == 0 && (others & ~block.equal('.')) == 0;
  if (!is_plain || digits == 0 || digits > safe_digits_) return read(text);
  std::memcpy(passed_.data(), text.data(), passed_.size());
  passed_size_ = text.size();
  return true;
}

Time Clock::last() {
  if (passed_size_ > 0) read({passed_.data(), passed_size_});
  return now_;
}

}  // namespace rankscope::paje
