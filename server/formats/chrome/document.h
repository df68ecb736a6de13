#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "server/formats/chrome/event.h"
#include "server/formats/input/input_stream.h"

namespace rankscope::chrome {

/// What the keys around the events say.
struct FileHeader {
  Time base = 0;
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> ranks_in_job;
  bool has_one_group = false;  ///< Every collective has all ranks of the job.
  std::string host;
  bool has_samples = false;
  bool has_system_trace = false;
  bool has_facts = false;       ///< It is an export of rankscope.
  bool origin_at_zero = false;  ///< Times count from `base`, not from the earliest event.

  auto fields() {
    return std::tie(base, rank, ranks_in_job, has_one_group, host, has_samples, has_system_trace, has_facts,
                    origin_at_zero);
  }
};

/// Walks a file of any form, one event at a time, in memory for one event.
///
/// An event that is not valid JSON is repaired if possible. Otherwise reading goes on at the next landmark:
/// the start of an event, or a key that belongs to the outermost object.
class Document {
 public:
  static constexpr std::size_t kMostEventBytes = 64 << 20;

  /// Damage is reported to `sink`, if there is one.
  Document(InputStream& input, ParserSink* sink) : input_(input), sink_(sink) {}

  /// Reads up to the first event. False if no array of events begins within `most_bytes`.
  bool find_events(std::uint64_t most_bytes = UINT64_MAX);
  bool is_array_form() const { return array_form_; }

  /// False at the end of the file. The event's views hold until the next call.
  bool next(Event& event);
  /// Of the latest event.
  std::uint64_t event_offset() const { return event_offset_; }
  /// No less than the length of its text.
  std::size_t event_bytes() const {
    return was_repaired_ ? repaired_.size() : input_.offset() - event_offset_;
  }
  /// Goes on at the first valid event that begins in [from, to), without reading what lies between. False if
  /// it finds none. It may be fooled by an event inside another.
  bool seek_event(std::uint64_t from, std::uint64_t to);
  /// Whether a document that seeks the latest event would go on exactly as this one does.
  bool can_resume(const Event& latest) const {
    return !was_repaired_ && !latest.ph.absent() && landmark_offset_ <= event_offset_ && !has_second_list();
  }
  bool has_second_list() const { return lists_ > (array_form_ ? 0 : 1); }
  /// Warns of something in the latest event.
  void warn(WarningKind kind, std::string_view what) const;
  /// Complete only at the end of the file.
  const FileHeader& header() const { return header_; }

 private:
  enum class Where { outside, in_events, at_end };

  bool starts_with_event();
  char peek_after_space(bool pass_commas);
  /// Returns the length of the event at the position, or 0 if it is not valid.
  std::size_t scan_whole(Event& event);
  bool recover_event(Event& event);
  bool close_events();
  std::size_t distance_to_landmark();
  bool skip_to_landmark();

  void read_outside(std::uint64_t most_bytes);
  bool is_past_end();
  bool read_outer_key();
  Json read_outer_value();

  InputStream& input_;
  ParserSink* sink_;
  EventScanner scanner_;
  FileHeader header_;
  Where where_ = Where::outside;
  bool array_form_ = false;
  bool is_bare_ = false;       ///< The events follow each other without brackets, most often one a line.
  bool was_repaired_ = false;  ///< The latest event.
  std::uint64_t lists_ = 0;    ///< Of events, under their key.
  std::int64_t depth_ = 0;     ///< Of brackets outside the events.
  std::uint64_t event_offset_ = 0;
  std::uint64_t landmark_offset_ = 0;  ///< No landmark lies between the position and this.
  std::string repaired_;
};

}  // namespace rankscope::chrome
