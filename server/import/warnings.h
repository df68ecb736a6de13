#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "server/model/warning_kinds.h"
#include "server/store/layout.h"

namespace rankscope {

/// Something that happened at an instant. It reads "WHAT (first at TIME ns, WHERE)".
struct Incident {
  std::string what;
  std::optional<Time> time;  ///< Without one, `what` is the whole message.
  std::string where;
  std::uint64_t offset = 0;  ///< Orders those without a time.

  auto fields() { return std::tie(what, time, where, offset); }
};

/// Counts warnings by kind, and keeps the first message of each. Within a part, that is the first that was
/// given without a time, or else the earliest, so that it does not depend on how the part was divided.
class WarningLog {
 public:
  void add(WarningKind kind, std::string_view message, std::uint64_t count = 1);
  void add(WarningKind kind, Incident first, std::uint64_t count);
  /// Calls `describe`, which gives a message or an Incident at `time`, only if that may be the first.
  template <class Describe>
  void add_lazily(WarningKind kind, std::optional<Time> time, Describe describe) {
    if (Entry* known = find(kind); known != nullptr && !(known->first.time && time <= known->first.time)) {
      ++known->count;
    } else {
      add(kind, describe(), 1);
    }
  }
  /// Where in their file the next messages arise, if several shares give them.
  void move_to(std::uint64_t offset) { offset_ = offset; }
  std::uint64_t offset() const { return offset_; }
  /// Takes those of another share of the same part.
  void add_share(const WarningLog& other);
  /// Takes those of a later part. `shift` turns its times into those of this log.
  void add(const WarningLog& later, Time shift = 0);
  /// In the order of their kinds.
  std::vector<Warning> sorted() const;

  auto fields() { return std::tie(entries_); }

 private:
  struct Entry {
    std::string kind;
    std::uint64_t count = 0;
    Incident first;

    auto fields() { return std::tie(kind, count, first); }
  };
  Entry* find(WarningKind kind);

  std::vector<Entry> entries_;
  std::uint64_t offset_ = 0;
};

}  // namespace rankscope
