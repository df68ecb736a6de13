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

/// A view of one track's records in a mapped source.
class SourceRecords {
 public:
  SourceRecords() = default;
  /// Throws if the records do not lie within `file`.
  SourceRecords(const RecordSource& source, std::string_view file, std::uint64_t offset, std::uint64_t count);

  std::uint64_t size() const { return count_; }
  /// As recorded, so a damaged one can be any value; then it is not `is_valid_time`, or merely wrong.
  Time time(std::uint64_t i) const {
    std::uint64_t ticks = 0;
    std::memcpy(&ticks, data_ + i * stride_, sizeof ticks);
    if (big_endian_) ticks = __builtin_bswap64(ticks);
    Time time = 0;
    return __builtin_mul_overflow(static_cast<Time>((ticks & mask_) - origin_), ns_per_tick_, &time)
               ? kTimeLimit
               : time;
  }
  std::uint32_t id(std::uint64_t i) const {
    std::uint32_t id = 0;
    std::memcpy(&id, data_ + i * stride_ + 8, sizeof id);
    return big_endian_ ? __builtin_bswap32(id) : id;
  }

  /// Fills `block.size` steps from record `first` on. The track's last record becomes idle, as it has no
  /// length. Times are forced to rise from `earliest` to `latest`, in case the file has changed.
  void decode(std::uint64_t first, Time earliest, Time latest, const RecordIds& ids, StepBlock& block) const;
  /// Asks the disk for all the records, without waiting.
  void prefetch() const;

 private:
  const char* data_ = nullptr;
  std::uint64_t count_ = 0;
  std::uint64_t stride_ = 0;
  std::uint64_t mask_ = 0;
  std::uint64_t origin_ = 0;
  Time ns_per_tick_ = 1;
  bool big_endian_ = false;
};

}  // namespace rankscope
