#include "server/formats/mpe/reader.h"

#include <array>
#include <cmath>

#include "common/error.h"
#include "server/formats/input/candidates.h"
#include "server/formats/mpe/clog2.h"
#include "server/formats/mpe/slog1.h"
#include "server/formats/mpe/slog2.h"

namespace rankscope::mpe {
namespace {

using namespace std::string_view_literals;

struct Format {
  std::string_view magic;
  std::string_view name;
  void (*read)(LogFile&, TraceSink&);
};

/// SLOG-1 has no magic, but starts with its version.
constexpr std::array kFormats = {
    Format{"\0\x0aSLOG 2.0."sv, "slog2", read_slog2},
    Format{"CLOG-02.", "clog2", read_clog2},
    Format{"\0\0\0\0\0\0\0\x09"sv, "slog1", read_slog1},
    Format{"\0\0\0\0\0\0\0\x07"sv, "slog1", read_slog1},
};

/// Whether a directory of frames could lie where the header of a SLOG-1 file says, or a table of names.
bool has_slog1_offsets(std::string_view head) {
  constexpr std::size_t kHeaderBytes = 74;
  const auto is_sound = [&](std::size_t pointer) {
    const auto offset = number_at<std::uint64_t>(head, pointer);
    return offset >= kHeaderBytes && offset <= UINT32_MAX;
  };
  return head.size() >= kHeaderBytes && (is_sound(66) || is_sound(42));
}

const Format* format_of(std::string_view head) {
  for (const Format& format : kFormats) {
    if (head.starts_with(format.magic) && (format.read != read_slog1 || has_slog1_offsets(head)))
      return &format;
  }
  return nullptr;
}

/// The first CLOG has no header at all, so this follows a few of its records.
bool is_first_clog(std::string_view head) {
  constexpr std::size_t kHeaderBytes = 24;
  constexpr std::array<std::size_t, 9> kBodyBytesByType = {0, 32, 24, 24, 16, 24, 56, 48, 8};
  constexpr int kRecordsToCheck = 4;
  for (int record = 0; record < kRecordsToCheck; ++record) {
    if (head.size() < kHeaderBytes) return false;
    const auto type = number_at<std::uint32_t>(head, 8);
    const bool sound = std::abs(number_at<double>(head, 0)) < 1e10 && type > 0 &&
                       type < kBodyBytesByType.size() && number_at<std::uint32_t>(head, 16) <= UINT16_MAX;
    if (!sound) return false;
    head.remove_prefix(std::min(head.size(), kHeaderBytes + kBodyBytesByType[type]));
  }
  return true;
}

class LogReader : public Reader {
 public:
  LogReader(std::string path, const Format& format) : path_(std::move(path)), format_(format) {}

  std::string format() const override { return std::string(format_.name); }
  std::vector<std::string> source_files() const override { return {path_}; }
  std::vector<std::uint64_t> part_sizes() override { return {InputStream(path_).estimated_size()}; }

  /// The tables of SLOG-2 come last.
  bool is_packed(std::size_t) const override {
    return format_.read == read_slog2 && InputStream(path_).compressed();
  }
  void unpack_part(std::size_t, ParserSink& sink) const override { unpack_whole(path_, sink); }
  /// Passing over a record costs little beside sorting and nesting it, so no pieces parse for the shares.
  Division division(std::size_t, std::uint32_t workers) const override {
    return Division::shared_by(workers);
  }

  void read(std::size_t, TraceSink& sink) const override {
    sink.infer_collectives();
    LogFile file(path_, sink);
    try {
      format_.read(file, sink);
    } catch (const Damage& damage) {
      fail(ErrorCode::corrupt, "{}, and nothing can be shown; copy or convert the file again", damage.what());
    }
    file.finish();
  }

 private:
  std::string path_;
  const Format& format_;
};

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions&) {
  constexpr std::size_t kHeadBytes = 512;
  std::unique_ptr<Reader> reader;
  std::string first_clog;
  for (const Candidate& candidate : candidate_files(paths)) {
    InputStream stream(candidate.path);
    const std::string_view head = stream.peek(kHeadBytes);
    const Format* format = format_of(head);
    if (format && reader) {
      fail(ErrorCode::bad_request, "{} and {} each hold a whole run; open one of them",
           reader->source_files().front(), candidate.path);
    }
    if (format) reader = std::make_unique<LogReader>(candidate.path, *format);
    if (is_first_clog(head)) first_clog = candidate.path;
  }
  if (!reader && !first_clog.empty()) {
    fail(ErrorCode::unsupported,
         "{} is in the first CLOG format, which rankscope does not read; convert it with MPE's clogTOslog2",
         first_clog);
  }
  return reader;
}

}  // namespace rankscope::mpe
