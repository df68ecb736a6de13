#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "server/base/byte_order.h"
#include "server/formats/input/input_stream.h"
#include "server/model/sink.h"

namespace rankscope::mpe {

/// The big-endian number at `offset` of `bytes`, which must hold it.
template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  return load<Number>(bytes.data() + offset, std::endian::big);
}

/// Rounded to nanoseconds. What is too large, or not a number, gives a time that fails `is_valid_time`.
Time time_of(double seconds);

/// A fault in the file's bytes. Unlike a failure of the sink or the system, reading may go on after it.
class Damage : public std::runtime_error {
 public:
  Damage(const std::string& message, bool is_cut) : std::runtime_error(message), is_cut_(is_cut) {}
  /// Whether nothing follows.
  bool is_cut() const { return is_cut_; }

 private:
  bool is_cut_;
};

/// Reads the big-endian fields of a file that may be compressed, in constant memory.
/// Reading past the end of the file, or of the current section, throws Damage.
class LogFile {
 public:
  static constexpr std::uint64_t kNoEnd = UINT64_MAX;
  /// The most entries of one table, since tables are kept in memory.
  static constexpr std::uint32_t kLongestTable = 1 << 24;

  LogFile(std::string path, TraceSink& sink);

  const std::string& path() const { return path_; }
  std::uint64_t offset() const { return stream_->offset(); }
  /// Absent if it is compressed.
  std::optional<std::uint64_t> plain_size() const {
    return stream_->compressed() ? std::nullopt : std::optional(stream_->file_size());
  }
  std::string place(std::uint64_t offset) const { return stream_->place(offset); }

  /// Goes to the section [begin, end). Going back reads the file again from its start.
  void enter(std::uint64_t begin, std::uint64_t end = kNoEnd);

  /// The view holds until the next read.
  std::string_view bytes(std::size_t count) {
    if (count > end_ - offset()) damaged(offset(), "a record runs past the end of its section");
    const std::string_view taken = stream_->read(count);
    if (taken.size() < count) cut_short(offset());
    return taken;
  }
  template <class Number>
  Number next() {
    return number_at<Number>(bytes(sizeof(Number)), 0);
  }
  /// The 32-bit length of a table.
  std::uint32_t table_length();

  /// Throws Damage: "PROBLEM at byte OFFSET of FILE".
  [[noreturn]] void damaged(std::uint64_t offset, std::string_view problem) const;

  /// Runs `action`. Damage ends it, and becomes a warning that says the `consequence`.
  template <class Action>
  void surviving(WarningKind kind, std::string_view consequence, Action action) {
    try {
      action();
    } catch (const Damage& damage) {
      sink_.warn(kind, std::string(damage.what()).append("; ").append(consequence));
    }
  }

  /// Tells the sink how far reading has come. Cheap enough to call for each block or frame.
  void report_progress();
  /// Whether a preview has been read. The reader may then skip the rest of its events.
  bool has_enough() const { return stream_->progress() > sink_.wanted_fraction(); }
  /// Progress from now on belongs to the second of two passes.
  void start_second_pass() { progress_base_ = 0.5; }
  /// Checks what is left of compressed data, and warns if it was damaged.
  void finish();

 private:
  [[noreturn]] void cut_short(std::uint64_t size) const;

  std::string path_;
  TraceSink& sink_;
  std::optional<InputStream> stream_;
  std::uint64_t end_ = kNoEnd;
  std::uint64_t reported_offset_ = 0;
  double progress_base_ = 0;
};

}  // namespace rankscope::mpe
