#include "server/formats/hpctoolkit/line.h"

#include <algorithm>

#include "common/error.h"

namespace rankscope::hpctoolkit {

void expect_line_ends(const BinaryFile& file, std::uint64_t line_count) {
  constexpr std::uint64_t kReadAheadBytes = 128 << 10;
  if (file.size() / kReadAheadBytes > line_count) file.expect_random_access();
}

void append_line(Line line, const BinaryFile& file, std::uint64_t end, std::vector<Line>& lines,
                 TraceSink& sink) {
  constexpr std::size_t kLinesPerCancelCheck = 4096;
  Records& records = line.records;
  const std::uint64_t intact_end = std::min(end, file.size());
  records.count = intact_end > records.offset ? (intact_end - records.offset) / records.size : 0;
  if (records.end() != end) {
    sink.warn("cut_track", fmt::format("a track is cut short; its whole samples were kept (first at {})",
                                       file.place(std::min(records.end(), file.size()))));
  }
  if (records.count == 0) return;
  line.first_ticks = records.ticks(file, 0);
  line.last_ticks = records.ticks(file, records.count - 1);
  lines.push_back(std::move(line));
  if (lines.size() % kLinesPerCancelCheck == 0) sink.progress(0.5);
}

}  // namespace rankscope::hpctoolkit
