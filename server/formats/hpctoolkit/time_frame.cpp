#include "server/formats/hpctoolkit/time_frame.h"

#include <algorithm>
#include <optional>

namespace rankscope::hpctoolkit {
namespace {

constexpr std::uint64_t kSecond = 1'000'000'000;
/// How far records may lie outside a range that is believed, or its own length if that is more.
constexpr std::uint64_t kLeastMargin = 10 * kSecond;
/// How far the records of one run may lie from its middle.
constexpr std::uint64_t kLongestRun = kSecond * 3600 * 24 * 45;

/// Reads single records, with one file open at a time.
class RecordProbe {
 public:
  explicit RecordProbe(const Database& database) : database_(database) {}

  std::uint64_t ticks(const Records& records, std::uint64_t index) {
    if (!file_ || open_ != records.file) {
      open_ = records.file;
      file_.emplace(database_.traces[open_], database_.record_order());
    }
    return records.ticks(*file_, index);
  }

 private:
  const Database& database_;
  std::size_t open_ = 0;
  std::optional<BinaryFile> file_;
};

TickRange widened(TickRange range, std::uint64_t margin) {
  return {range.first - std::min(margin, range.first),
          range.last + std::min(margin, UINT64_MAX - range.last)};
}

class FrameFinder {
 public:
  FrameFinder(const Database& database, const std::vector<Line>& lines, const Clock& clock)
      : probe_(database), lines_(lines), clock_(clock), longest_run_(kLongestRun / clock.ns_per_tick) {}

  TimeFrame find() {
    const TickRange range = plausible_range();
    std::uint64_t origin = range.last;
    for (const Line& line : lines_) origin = std::min(origin, earliest_within(line, range));
    const auto to_time = [&](std::uint64_t ticks) { return static_cast<Time>(ticks * clock_.ns_per_tick); };
    return {origin, {-to_time(origin - range.first), to_time(range.last - origin) + 1}};
  }

 private:
  TickRange plausible_range() {
    if (clock_.stated && clock_.stated->first <= clock_.stated->last) {
      const std::uint64_t length = clock_.stated->last - clock_.stated->first;
      const TickRange range = with_margin(*clock_.stated);
      if (length < longest_run_ && most_ends_within(range)) return with_confirmed_ends(range);
    }
    const std::uint64_t middle = median_ticks();
    return widened({middle, middle}, longest_run_);
  }

  TickRange with_margin(TickRange range) const {
    return widened(range, std::max(range.last - range.first, kLeastMargin / clock_.ns_per_tick));
  }

  bool most_ends_within(TickRange range) const {
    std::size_t within = 0;
    for (const Line& line : lines_)
      within += range.contains(line.first_ticks) + range.contains(line.last_ticks);
    return within >= lines_.size();
  }

  /// An end outside the range is no damage if its neighbour lies outside too: the range is too narrow.
  TickRange with_confirmed_ends(TickRange range) {
    const TickRange possible = widened(range, longest_run_);
    const auto is_beyond = [&](std::uint64_t ticks) {
      return !range.contains(ticks) && possible.contains(ticks);
    };
    TickRange confirmed = range;
    for (const Line& line : lines_) {
      const Records& records = line.records;
      if (records.count < 2) continue;
      for (const auto& [end, neighbour] :
           {std::pair{line.first_ticks, std::uint64_t{1}}, std::pair{line.last_ticks, records.count - 2}}) {
        if (!is_beyond(end) || !is_beyond(probe_.ticks(records, neighbour))) continue;
        confirmed = {std::min(confirmed.first, end), std::max(confirmed.last, end)};
      }
    }
    return confirmed;
  }

  std::uint64_t median_ticks() {
    std::vector<std::uint64_t> ticks;
    for (const Line& line : lines_) {
      ticks.push_back(line.first_ticks);
      ticks.push_back(line.last_ticks);
      // With few lines, one damaged end could be half of all.
      if (lines_.size() < 3) ticks.push_back(probe_.ticks(line.records, line.records.count / 2));
    }
    const auto middle = ticks.begin() + std::ssize(ticks) / 2;
    std::ranges::nth_element(ticks, middle);
    return *middle;
  }

  std::uint64_t earliest_within(const Line& line, TickRange range) {
    std::uint64_t ticks = line.first_ticks;
    for (std::uint64_t index = 1; !range.contains(ticks); ++index) {
      if (index == line.records.count) return range.last;
      ticks = probe_.ticks(line.records, index);
    }
    return ticks;
  }

  RecordProbe probe_;
  const std::vector<Line>& lines_;
  const Clock& clock_;
  std::uint64_t longest_run_;
};

}  // namespace

TimeFrame find_time_frame(const Database& database, const std::vector<Line>& lines, const Clock& clock) {
  return lines.empty() ? TimeFrame() : FrameFinder(database, lines, clock).find();
}

}  // namespace rankscope::hpctoolkit
