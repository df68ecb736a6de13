#include "server/formats/mpe/slog1_tables.h"

#include <algorithm>

#include "common/error.h"
#include "server/formats/input/numbers.h"
#include "server/formats/mpe/drawing.h"
#include "server/formats/mpe/names.h"

namespace rankscope::mpe {
namespace {

constexpr std::size_t kSlog1HeaderBytes = 74;

class Slog1TableReader {
 public:
  Slog1TableReader(LogFile& file, TraceSink& sink)
      : file_(file), sink_(sink), header_(file.bytes(kSlog1HeaderBytes)), is_old_(header_[7] == 7) {}

  Slog1Tables run() {
    tables_.address_bytes = is_old_ ? 8 : 4;
    tables_.frame_bytes = number_at<std::uint32_t>(header_, 8);
    read_table(50, "threads that it no longer lists have no rank", &Slog1TableReader::read_thread);
    read_table(42, "states that it no longer lists go by number", &Slog1TableReader::read_type);
    read_table(58, "some states have no arguments", &Slog1TableReader::read_definition);
    read_directory();
    return std::move(tables_);
  }

 private:
  void read_table(std::size_t pointer, std::string_view consequence, void (Slog1TableReader::*read_entry)()) {
    const auto begin = number_at<std::uint64_t>(header_, pointer);
    if (begin == 0) return;
    file_.surviving("damaged_table", consequence, [&] {
      file_.enter(begin, section_after(begin));
      for (std::uint32_t left = file_.table_length(); left > 0; --left) (this->*read_entry)();
    });
  }

  std::uint64_t section_after(std::uint64_t offset) const {
    std::uint64_t next = LogFile::kNoEnd;
    for (std::size_t pointer = 42; pointer < kSlog1HeaderBytes; pointer += 8) {
      const auto other = number_at<std::uint64_t>(header_, pointer);
      if (other > offset) next = std::min(next, other);
    }
    return next;
  }

  void read_thread() {
    const std::uint64_t start = file_.offset();
    const auto node = file_.next<std::uint16_t>();
    const auto thread = file_.next<std::uint32_t>();
    const ThreadEntry entry{file_.next<std::uint32_t>(), file_.next<std::uint32_t>(),
                            file_.next<std::uint32_t>()};
    if (tables_.threads.try_emplace(pair_key(node, thread), entry).second) return;
    sink_.warn("duplicate_thread",
               fmt::format("the thread table lists a thread again, and its first entry stands "
                           "(first node {}, thread {}, at {})",
                           node, thread, file_.place(start)));
  }

  std::string text() { return std::string(field_text(file_.bytes(is_old_ ? 21 : 35))); }

  std::uint16_t small_number() {
    const std::uint64_t start = file_.offset();
    const auto number = parse_integer(text());
    if (!number || *number < 0 || *number > UINT16_MAX)
      file_.damaged(start, "the table of names lacks a number");
    return static_cast<std::uint16_t>(*number);
  }

  void read_type() {
    const std::uint16_t type = small_number();
    const std::uint16_t bebits = is_old_ ? 0 : small_number();
    text();  // The class.
    const IntervalType entry{text(), named_color(text())};
    tables_.types.try_emplace(type, entry);
    if (!is_old_ && text() == "1") {
      std::vector<std::string> labels;
      for (int left = small_number(); left > 0; --left) labels.push_back(text());
      tables_.layouts[pair_key(type, bebits)].labels = std::move(labels);
    }
    file_.bytes(1);
  }

  void read_definition() {
    const std::string_view entry = file_.bytes(7);
    const std::uint64_t key = pair_key(number_at<std::uint16_t>(entry, 0), number_at<std::uint8_t>(entry, 2));
    tables_.layouts[key].associations = number_at<std::uint16_t>(entry, 3);
  }

  void read_directory() {
    constexpr std::size_t kPointer = 66;
    const auto begin = number_at<std::uint64_t>(header_, kPointer);
    if (begin < kSlog1HeaderBytes) file_.damaged(kPointer, "the header names no directory of frames");
    file_.enter(begin);
    file_.bytes(16);  // Links to further directories, which the writer never made.
    const std::uint32_t frames = file_.table_length();
    if (frames > number_at<std::uint32_t>(header_, 16)) {
      file_.damaged(begin, "the directory counts more frames than it has room for");
    }
    file_.surviving("damaged_table", "frames that it no longer lists were left out", [&] {
      while (tables_.frames.size() < frames)
        tables_.frames.push_back(number_at<std::uint64_t>(file_.bytes(24), 0));
    });
    if (frames == 0) file_.damaged(begin, "the directory lists no frame");
    std::ranges::sort(tables_.frames);
  }

  LogFile& file_;
  TraceSink& sink_;
  std::string header_;
  bool is_old_;  ///< Version 0.7, not 0.9.
  Slog1Tables tables_;
};

}  // namespace

Slog1Tables read_slog1_tables(LogFile& file, TraceSink& sink) { return Slog1TableReader(file, sink).run(); }

}  // namespace rankscope::mpe
