#include "server/formats/hpctoolkit/trace_db.h"

#include <algorithm>

#include "common/error.h"
#include "server/formats/hpctoolkit/profile_db.h"
#include "server/formats/hpctoolkit/v4_file.h"

namespace rankscope::hpctoolkit {
namespace {

struct TraceHeader {
  std::uint64_t place = 0;
  std::uint32_t profile = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// In both forms a header starts with its profile, and has two offsets from `offsets_at` on.
std::vector<TraceHeader> read_headers(const BinaryFile& file, const Array& array, std::uint64_t offsets_at,
                                      TraceSink& sink) {
  std::vector<TraceHeader> headers;
  for (std::uint64_t index = 0; index < array.count; ++index) {
    const std::uint64_t at = array[index];
    if (!file.holds(at, array.stride)) {
      if (index == 0) file.refuse(at, "its list of tracks is missing");
      sink.warn("cut_file", fmt::format("the list of tracks is cut short at {}", file.place(at)));
      break;
    }
    const TraceHeader header{at, file.u32(at), file.u64(at + offsets_at), file.u64(at + offsets_at + 8)};
    if (header.begin < header.end) headers.push_back(header);
    if (header.begin > header.end) {
      sink.warn("damaged_track",
                fmt::format("a track ends before it begins and was left out (first at {})", file.place(at)));
    }
  }
  return headers;
}

/// A count that damage has lowered would lose tracks unnoticed.
void check_count(const BinaryFile& file, const Array& array, std::uint64_t section_end, TraceSink& sink) {
  if (array.stride == 0 || section_end < array[array.count + 1]) return;
  sink.warn("damaged_table", fmt::format("the list of tracks has room for more than it counts, from {}",
                                         file.place(array[array.count])));
}

/// No record may belong to two lines, which also bounds the work that a damaged file can cause.
void separate(std::vector<TraceHeader>& headers, const BinaryFile& file, TraceSink& sink) {
  std::ranges::stable_sort(headers, {}, &TraceHeader::begin);
  for (std::size_t index = 1; index < headers.size(); ++index) {
    TraceHeader& earlier = headers[index - 1];
    if (earlier.end <= headers[index].begin) continue;
    earlier.end = headers[index].begin;
    sink.warn("damaged_track", fmt::format("a track runs into the next one and was cut there (first at {})",
                                           file.place(earlier.place)));
  }
}

std::vector<Line> lines_of(std::vector<TraceHeader> headers, const BinaryFile& file,
                           const ProfileDb& profiles, TraceSink& sink) {
  separate(headers, file, sink);
  std::ranges::sort(headers, {}, &TraceHeader::place);
  expect_line_ends(file, headers.size());
  std::vector<Line> lines;
  lines.reserve(headers.size());
  for (const TraceHeader& header : headers) {
    Line line = profiles.identify(header.profile);
    line.records.offset = header.begin;
    append_line(std::move(line), file, header.end, lines, sink);
  }
  return lines;
}

TraceDb read_v4_traces(const std::string& path, const ProfileDb& profiles, TraceSink& sink) {
  const V4File file(path, "trce");
  const std::uint64_t section = file.section(0);
  const TickRange stated{file.u64(section + 0x10), file.u64(section + 0x18)};
  const Array array = file.main_array(0x18);
  std::vector<TraceHeader> headers = read_headers(file, array, 0x08, sink);
  if (array.offset != 0) check_count(file, array, section + file.section_size(0), sink);
  file.check_footer("trace.db", sink);
  return {lines_of(std::move(headers), file, profiles, sink), stated};
}

TraceDb read_interim_traces(const std::string& path, const ProfileDb& profiles, TraceSink& sink) {
  const BinaryFile file(path, std::endian::big);
  if (!file.has_text(0, "HPCPROF-tracedb_")) file.refuse(0, "its header is not HPCToolkit's");
  const Array array{file.pointer(32), file.u32(18), 22};
  std::vector<TraceHeader> headers = read_headers(file, array, 6, sink);
  check_count(file, array, array.offset + file.u64(24), sink);
  std::erase_if(headers, [&](const TraceHeader& header) {
    const bool holds_contexts = file.u16(header.place + 4) == 0;
    if (!holds_contexts) {
      sink.warn("unknown_track", fmt::format("a track holds no call paths and was left out (first at {})",
                                             file.place(header.place)));
    }
    return !holds_contexts;
  });
  return {lines_of(std::move(headers), file, profiles, sink)};
}

}  // namespace

TraceDb read_trace_db(const Database& database, KindNames kinds, TraceSink& sink) {
  const ProfileDb profiles(database, std::move(kinds), sink);
  const auto read = database.form == Form::v4 ? read_v4_traces : read_interim_traces;
  return read(database.traces.front(), profiles, sink);
}

}  // namespace rankscope::hpctoolkit
