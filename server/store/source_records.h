#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "server/store/layout.h"
#include "server/store/step_block.h"

namespace rankscope {

/// The contexts that ids in source records stand for. Real ids are small, so most are looked up in an array.
class RecordIds {
 public:
  RecordIds() = default;
  /// `ids` are sorted, and outlive this.
  RecordIds(std::span<const RecordId> ids, std::uint32_t context_count);

  /// For loops, which can keep it in registers.
  struct View {
    const RecordIds& all;
    std::span<const ContextId> dense;

    /// kNone for an id that the trace does not define. Id 0 is idle unless it is defined.
    ContextId find(std::uint32_t id) const { return id < dense.size() ? dense[id] : all.find_sparse(id); }
  };
  View view() const { return {*this, dense_}; }
  ContextId context(std::uint32_t id) const {
    const ContextId found = view().find(id);
    return found == kNone ? kIdle : found;
  }

 private:
  [[gnu::cold]] ContextId find_sparse(std::uint32_t id) const;

  std::span<const RecordId> all_;
  std::vector<ContextId> dense_;
};

/// The times at which a source's records are believed.
inline Interval usable_times(const RecordSource& source) {
  return {std::max(source.plausible.begin, 1 - kTimeLimit), std::min(source.plausible.end, kTimeLimit)};
}

/// A file of records that is read where it lies. Thread-safe.
class OpenSource {
 public:
  /// With `keep_descriptor`, short stretches can be read without the mapping.
  OpenSource(const std::string& path, bool keep_descriptor);
  ~OpenSource();

  std::string_view bytes() const { return mapped_.bytes(); }
  /// Copies a part of `bytes()` without touching its pages. Returns whether it could.
  bool read(std::string_view part, char* out) const;

 private:
  MappedFile mapped_;
  int descriptor_;
};

/// A view of one track's records in a mapped source.
class SourceRecords {
 public:
  SourceRecords() = default;
  /// Throws if the records do not lie within `file`.
  SourceRecords(const RecordSource& source, std::string_view file, std::uint64_t offset, std::uint64_t count);

  std::uint64_t size() const { return count_; }
  /// As recorded, so a damaged one can be any value; then it is not `is_valid_time`, or merely wrong.
  Time time(std::uint64_t i) const { return time_in(address(i)); }
  std::uint32_t id(std::uint64_t i) const { return id_in(address(i)); }

  /// Fills `block.size` steps, which must lie together, from record `first` on. The track's last record
  /// becomes idle, as it has no length. Times are forced to rise from `earliest` to `latest`, in case the
  /// file has changed.
  void decode(std::uint64_t first, Time earliest, Time latest, const RecordIds& ids, StepBlock& block) const;
  /// The same, but it leaves out each step after the first that repeats the context before it. Those cost
  /// little.
  void decode_changes(std::uint64_t first, Time earliest, Time latest, const RecordIds& ids,
                      StepBlock& block) const;
  /// How many records from `first` on are surely sound: of known ids, and with times that rise within
  /// `bounds`, ends included. It is quick, may stop early or at once, and never counts the last.
  std::uint64_t count_sound(std::uint64_t first, Interval bounds, const RecordIds& ids) const;
  /// Serves records [first, end) from a copy in `buffer`, if they fit. The first touch of a mapped page costs
  /// several times as much as a short read, and on a cold file it reads far ahead.
  void hold(std::uint64_t first, std::uint64_t end, const OpenSource& file, std::span<char> buffer);
  /// Asks the disk for the page of a record, without waiting.
  void prefetch(std::uint64_t i) const { MappedFile::prefetch({data_ + i * stride_, stride_}); }
  /// How many records from `first` on lie together. One that is held is left over, to give their end.
  std::uint64_t together_from(std::uint64_t first) const {
    const std::uint64_t place = first - held_first_;
    return place < held_count_ ? std::max<std::uint64_t>(held_count_ - place - 1, 1) : count_ - first;
  }

 private:
  Time time_in(const char* record) const {
    std::uint64_t ticks = 0;
    std::memcpy(&ticks, record, sizeof ticks);
    if (big_endian_) ticks = __builtin_bswap64(ticks);
    Time time = 0;
    return __builtin_mul_overflow(static_cast<Time>((ticks & mask_) - origin_), ns_per_tick_, &time)
               ? kTimeLimit
               : time;
  }
  static std::uint32_t id_bytes(const char* record) {
    std::uint32_t bytes = 0;
    std::memcpy(&bytes, record + 8, sizeof bytes);
    return bytes;
  }
  std::uint32_t id_in(const char* record) const {
    return big_endian_ ? __builtin_bswap32(id_bytes(record)) : id_bytes(record);
  }
  const char* address(std::uint64_t i) const {
    return i - held_first_ < held_count_ ? held_ + (i - held_first_) * stride_ : data_ + i * stride_;
  }

  const char* held_ = nullptr;
  std::uint64_t held_first_ = 0;
  std::uint64_t held_count_ = 0;
  const char* data_ = nullptr;
  std::uint64_t count_ = 0;
  std::uint64_t stride_ = 0;
  std::uint64_t mask_ = 0;
  std::uint64_t origin_ = 0;
  Time ns_per_tick_ = 1;
  bool big_endian_ = false;
};

}  // namespace rankscope
