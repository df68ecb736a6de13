#include "server/formats/hpctoolkit/hpctrace.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "server/formats/hpctoolkit/context_tree.h"

namespace rankscope::hpctoolkit {
namespace {

constexpr std::string_view kTraceMagic = "HPCRUN-trace______";

Line line_of(std::uint32_t rank, std::uint32_t thread) {
  constexpr std::uint32_t kFirstGpuStream = 500;
  const bool gpu = thread >= kFirstGpuStream;
  Line line;
  if (rank <= INT32_MAX) line.process.rank = rank;
  line.track = {.name = fmt::format("{} {}", gpu ? "GPU stream" : "thread", thread),
                .kind = gpu ? TrackKind::gpu : TrackKind::thread,
                .order = thread,
                .thread = thread};
  return line;
}

std::optional<std::uint32_t> decimal(std::string_view text, std::size_t least_digits = 1) {
  return text.size() < least_digits ? std::nullopt : number_from<std::uint32_t>(text);
}

/// Splits off what follows the last dash.
std::string_view pop_field(std::string_view& name) {
  const std::size_t dash = name.rfind('-');
  const std::string_view field = name.substr(dash + 1);
  name = name.substr(0, dash == std::string_view::npos ? 0 : dash);
  return field;
}

/// From PROGRAM-RANK-THREAD-HOST-PID.
std::optional<Line> line_from_fields(std::string_view name) {
  const auto pid = decimal(pop_field(name));
  const std::string_view host = pop_field(name);
  const auto thread = decimal(pop_field(name), 3);
  const auto rank = decimal(pop_field(name), 6);
  if (!pid || !thread || !rank) return std::nullopt;
  Line line = line_of(*rank, *thread);
  line.process.host = host;
  line.process.key = fmt::format("{} {}", host, *pid);
  line.track.pid = *pid;
  return line;
}

Line line_from_file_name(std::string_view path, TraceSink& sink) {
  std::string_view name = last_component(path);
  name.remove_suffix(kLooseSuffix.size());
  // All but very old names end in a generation number.
  if (auto line = line_from_fields(name.substr(0, name.rfind('-')))) return std::move(*line);
  if (auto line = line_from_fields(name)) return std::move(*line);
  sink.warn("unnamed_track", fmt::format("a file's name gives no rank and thread (first {})", path));
  return {.process = {.key = std::string(name), .name = std::string(name)}};
}

class HpctraceList {
 public:
  HpctraceList(std::uint32_t ns_per_tick, TraceSink& sink) : ns_per_tick_(ns_per_tick), sink_(sink) {}

  void add_loose(const std::string& path, std::size_t index) {
    const BinaryFile file(path, std::endian::big);
    expect_line_ends(file, 1);
    Line line = line_from_file_name(path, sink_);
    line.records.file = index;
    add(std::move(line), file, 0, file.size());
  }

  void add_merged(const std::string& path) {
    const BinaryFile file(path, std::endian::big);
    const Array table = offset_table(file);
    expect_line_ends(file, table.count);
    file.check_footer(kMergedFooter, sink_);
    const std::uint64_t data_end = file.size() - (file.bytes().ends_with(kMergedFooter) ? 8 : 0);
    const auto start_of = [&](std::uint64_t index) {
      return index < table.count ? file.u64(table[index] + 8) : data_end;
    };
    lines_.reserve(table.count);
    std::uint64_t begin = table[table.count];
    for (std::uint64_t index = 0; index < table.count; ++index) {
      const std::uint64_t end = end_of(file, {begin, start_of(index + 1), start_of(index + 2), data_end});
      add(line_of(file.u32(table[index]), file.u32(table[index] + 4)), file, begin, end);
      begin = end;
    }
  }

  std::vector<Line> finish() {
    // Without MPI every process says that it is rank 0.
    if (std::ranges::all_of(lines_, [](const Line& line) { return line.process.rank.value_or(0) == 0; })) {
      for (Line& line : lines_) line.process.rank.reset();
    }
    return std::move(lines_);
  }

 private:
  /// Where a trace begins, and where the table says that the next two do.
  struct Bounds {
    std::uint64_t begin;
    std::uint64_t next;
    std::uint64_t after_next;
    std::uint64_t data_end;
  };

  /// The first trace follows the table, so its offset says the table's length too.
  Array offset_table(const BinaryFile& file) {
    Array table{8, file.u32(4), 16};
    const bool first_found = file.has_text(table[table.count], kTraceMagic);
    if (first_found || (table.count == 0 && file.size() <= 16)) return table;
    const std::uint64_t first = file.u64(table[0] + 8);
    if (first != table[table.count]) {
      if (first < table[1] || !file.has_text(first, kTraceMagic))
        file.refuse(4, "its table leads to no trace");
      table.count = (first - table.offset) / table.stride;
      warn_of_table(file, first);
    }
    if (table[table.count] > file.size()) file.refuse(file.size(), "it ends within its table");
    return table;
  }

  /// Where the table is wrong, the next trace is found by its header.
  std::uint64_t end_of(const BinaryFile& file, const Bounds& bounds) {
    const bool in_order = bounds.begin <= bounds.next && bounds.next <= bounds.data_end;
    if (in_order && (bounds.next == bounds.data_end || file.has_text(bounds.next, kTraceMagic))) {
      return bounds.next;
    }
    const std::uint64_t found =
        std::max(bounds.begin,
                 std::min<std::uint64_t>(file.bytes().find(kTraceMagic, bounds.begin + 1), bounds.data_end));
    const bool only_header_is_damaged =
        in_order && bounds.next < found && found == std::min(bounds.after_next, bounds.data_end);
    if (only_header_is_damaged) return bounds.next;
    if (found < bounds.data_end) warn_of_table(file, found);
    return found;
  }

  void warn_of_table(const BinaryFile& file, std::uint64_t trace) {
    sink_.warn("damaged_table", fmt::format("the table of tracks is damaged; a track was found by its header "
                                            "instead (first at {})",
                                            file.place(trace)));
  }

  /// Adds the .hpctrace file that lies from `begin` to `end`.
  void add(Line line, const BinaryFile& file, std::uint64_t begin, std::uint64_t end) {
    constexpr std::uint64_t kVersionAt = kTraceMagic.size();
    constexpr std::uint64_t kFlagsAt = 24;
    constexpr std::uint64_t kDataCentric = 1;
    constexpr std::uint64_t kDistanceInTime = 2;
    constexpr int kTimeBits = 54;

    const bool has_flags = file.has_text(begin + kVersionAt, "01.01");
    const bool known = has_flags || file.has_text(begin + kVersionAt, "01.00");
    Records& records = line.records;
    records.offset = begin + kFlagsAt + (has_flags ? 8 : 0);
    if (!known || !file.has_text(begin, kTraceMagic) || records.offset > end) {
      sink_.warn("damaged_track", fmt::format("a track without an intact header was left out (first at {})",
                                              file.place(begin)));
      return;
    }
    const std::uint64_t flags = has_flags ? file.u64(begin + kFlagsAt) : 0;
    if ((flags & kDataCentric) != 0) records.size = 16;
    if ((flags & kDistanceInTime) != 0 && ns_per_tick_ > 1) records.time_mask = (1ULL << kTimeBits) - 1;
    append_line(std::move(line), file, end, lines_, sink_);
  }

  std::uint32_t ns_per_tick_;
  TraceSink& sink_;
  std::vector<Line> lines_;
};

}  // namespace

std::vector<Line> read_hpctraces(const Database& database, std::uint32_t ns_per_tick, TraceSink& sink) {
  HpctraceList list(ns_per_tick, sink);
  if (database.form == Form::merged) {
    list.add_merged(database.traces.front());
  } else {
    for (std::size_t index = 0; index < database.traces.size(); ++index) {
      list.add_loose(database.traces[index], index);
    }
  }
  return list.finish();
}

}  // namespace rankscope::hpctoolkit
