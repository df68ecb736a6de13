#include "client/output/readable.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/text.h"

namespace rankscope::client {
namespace {

/// These are names rather than amounts, and get no separators.
bool holds_identifiers(const ColumnView& column) {
  constexpr std::array kEndings{"track",   "process", "thread", "id",      "rank",  "tag", "root",
                                "context", "parent",  "line",   "counter", "place", "port"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return column.name().ends_with(ending); });
}

std::string readable_value(const ColumnView& column, std::size_t place, const TimeStyle& times) {
  if (column.is_real(place) && std::isnan(column.real(place))) return "-";
  switch (column.kind(place)) {
    case pb::Column::TEXT:
      return printable(column.text(place));
    case pb::Column::REAL:
      if (column.name().ends_with("bytes_per_s")) return readable_rate(column.real(place), "B");
      // The heading drops "_ns", so the value needs a unit.
      if (column.name().ends_with("_ns") && std::abs(column.real(place)) < static_cast<double>(kTimeLimit))
        return readable_duration(std::llround(column.real(place)));
      if (column.name() == "flops_per_s") return readable_rate(column.real(place), "FLOP");
      return fmt::format("{:.{}g}", column.real(place), std::abs(column.real(place)) < 100 ? 3 : 6);
    case pb::Column::SHARE:
      return fmt::format("{:.1f} %", 100 * column.real(place));
    case pb::Column::TIME:
      return times(column.integer(place));
    case pb::Column::DURATION:
      return readable_duration(column.integer(place));
    case pb::Column::BYTES:
      return column.integer(place) < 0 ? readable_count(column.integer(place)) + " B"
                                       : readable_bytes(column.integer(place));
    case pb::Column::BOOLEAN:
      return column.integer(place) != 0 ? "yes" : "no";
    default:
      return holds_identifiers(column) ? std::to_string(column.integer(place))
                                       : readable_count(column.integer(place));
  }
}

std::string digits_of(std::int64_t number) { return std::to_string(number).substr(number < 0 ? 1 : 0); }

}  // namespace

void TimeStyle::include(Time time) {
  if (time == 0) return;
  const std::string digits = digits_of(time);
  const int highest = static_cast<int>(digits.size()) - 1;
  unit_digits_ = std::clamp(highest / 3 * 3, unit_digits_, 9);
  zero_digits_ = std::min(zero_digits_, highest - static_cast<int>(digits.find_last_not_of('0')));
}

std::string TimeStyle::operator()(Time time) const {
  constexpr std::array kUnits{"ns", "us", "ms", "s"};
  const std::string digits = fmt::format("{:0>{}}", digits_of(time), unit_digits_ + 1);
  const std::size_t point = digits.size() - unit_digits_;
  std::string fraction = digits.substr(point);
  fraction.resize(
      std::max<std::size_t>(fraction.find_last_not_of('0') + 1, std::max(0, unit_digits_ - zero_digits_)));
  return fmt::format("{}{}{}{} {}", time < 0 ? "-" : "", digits.substr(0, point), fraction.empty() ? "" : ".",
                     fraction, kUnits[unit_digits_ / 3]);
}

std::string readable_count(std::int64_t count) {
  std::string digits = digits_of(count);
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return count < 0 ? "-" + digits : digits;
}

std::string readable_rate(double rate, std::string_view unit) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t power = 0;
  for (; rate >= 999.5 && power + 1 < kPrefixes.size(); ++power) rate /= 1000;
  return fmt::format("{:.{}f} {}{}/s", rate, rate < 9.995 ? 2 : rate < 99.95 ? 1 : 0, kPrefixes[power], unit);
}

std::string readable_cell(const ColumnView& column, std::size_t row, const TimeStyle& times) {
  if (column.is_null(row) || column.begin(row) == column.end(row)) return "-";
  const std::string_view separator = column.name() == "stack" ? " > " : ", ";
  std::string cell;
  for (auto place = column.begin(row); place < column.end(row); ++place) {
    if (place > column.begin(row)) cell += separator;
    cell += readable_value(column, place, times);
  }
  return cell;
}

std::string readable_heading(const ColumnView& column) {
  std::string heading = printable(column.name());
  if (heading.ends_with("_ns")) heading.resize(heading.size() - 3);
  if (heading.ends_with("bytes_per_s")) heading.replace(heading.rfind("bytes"), heading.size(), "rate");
  std::ranges::replace(heading, '_', ' ');
  return heading;
}

}  // namespace rankscope::client
