#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/time.h"
#include "server/model/events.h"
#include "server/store/record_codec.h"

/// Records sorted by the begin of their `extent()`, in blocks, behind a directory that is their time index.
namespace rankscope {

inline constexpr std::uint32_t kTableBlockRecords = 256;

struct TableBlock {
  Time first_begin;
  Time last_begin;
  Time latest_end;  ///< In this block.
  Time reach;       ///< The latest end in this block or any before it.
  std::uint64_t offset;
  std::uint32_t size;
  std::uint32_t count;
};

/// Whether the times are valid, and none is later than the next.
template <class... Times>
constexpr bool are_in_order(Time first, Times... others) {
  Time previous = first;
  return first > -kTimeLimit && (... && (std::exchange(previous, others) <= others)) && previous < kTimeLimit;
}

inline bool is_sound(const TableBlock& block) {
  return are_in_order(block.first_begin, block.last_begin, block.latest_end, block.reach);
}
inline bool is_sound(const MessageEnd& end) {
  return is_valid_time(end.time) && is_valid_time(end.call_begin) && is_valid_time(end.call_end);
}
inline bool is_sound(const Message& message) {
  return is_sound(message.from) && is_sound(message.to) && is_valid_time(message.posted);
}
inline bool is_sound(const Collective& collective) { return are_in_order(collective.begin, collective.end); }
inline bool is_sound(const CollectiveMember& member) { return are_in_order(member.begin, member.end); }
inline bool is_sound(const Marker& marker) { return is_valid_time(marker.time); }
inline bool is_sound(const CounterSample& sample) { return is_valid_time(sample.time); }

/// Hands out only sound records.
template <class Record>
class CheckedDecoder {
 public:
  CheckedDecoder() = default;
  CheckedDecoder(std::string_view bytes, std::uint32_t fields) : decoder_(bytes, fields) {}

  /// False at the end.
  bool next(Record& record) {
    if (!decoder_.next(record)) return false;
    check_record(record);
    return true;
  }

 private:
  RecordDecoder<Record> decoder_;
};

template <class Record>
class RecordTableWriter {
 public:
  explicit RecordTableWriter(CheckedFileWriter& file) : file_(file) {}

  /// In the order of their begins.
  void add(const Record& record) {
    const Interval extent = record.extent();
    if (encoder_.count() == 0) {
      block_.first_begin = extent.begin;
      block_.latest_end = extent.end;
    }
    block_.last_begin = extent.begin;
    block_.latest_end = std::max(block_.latest_end, extent.end);
    encoder_.add(record);
    if (encoder_.count() == kTableBlockRecords) flush();
  }
  /// Returns the directory.
  Extent finish() {
    if (encoder_.count() > 0) flush();
    return file_.append(directory_);
  }

 private:
  [[gnu::noinline]] void flush() {
    const Extent extent = file_.append(encoder_.bytes());
    block_.reach = std::max(block_.reach, block_.latest_end);
    block_.offset = extent.offset;
    block_.size = static_cast<std::uint32_t>(extent.size);
    block_.count = static_cast<std::uint32_t>(encoder_.count());
    directory_.push_back(block_);
    encoder_.clear();
  }

  CheckedFileWriter& file_;
  RecordEncoder<Record> encoder_;
  TableBlock block_{.reach = -kTimeLimit};
  std::vector<TableBlock> directory_;
};

/// A view, as cheap to copy as a span.
template <class Record>
class RecordTable {
 public:
  RecordTable() = default;
  RecordTable(const CheckedFile& file, Extent directory, std::uint32_t fields)
      : file_(&file), blocks_(file, directory.offset, directory.size / sizeof(TableBlock)), fields_(fields) {}

  const CheckedArray<TableBlock>& blocks() const { return blocks_; }
  CheckedDecoder<Record> decode(const TableBlock& block) const {
    return CheckedDecoder<Record>(file_->read(block.offset, block.size), fields_);
  }
  /// No block before this one has a record that ends at `time` or later.
  std::uint64_t first_block_reaching(Time time) const {
    return blocks_.count_while([&](const TableBlock& block) { return block.reach < time; });
  }

 private:
  const CheckedFile* file_ = nullptr;
  CheckedArray<TableBlock> blocks_;
  std::uint32_t fields_ = 0;
};

/// The records of one table that belong to a window, in order.
template <class Record>
class TableCursor {
 public:
  TableCursor(const RecordTable<Record>& table, Interval window)
      : table_(table), window_(window), next_block_(table.first_block_reaching(window.begin)) {}

  /// Null at the end. The record holds until the next call.
  const Record* next() {
    do {
      while (decoder_.next(record_)) {
        if (window_.holds(record_.extent())) return &record_;
      }
    } while (open_next_block());
    return nullptr;
  }

 private:
  bool open_next_block() {
    while (next_block_ < table_.blocks().size()) {
      const TableBlock& block = table_.blocks()[next_block_++];
      if (block.first_begin >= window_.end) break;
      if (block.latest_end < window_.begin) continue;
      decoder_ = table_.decode(block);
      return true;
    }
    next_block_ = table_.blocks().size();
    return false;
  }

  RecordTable<Record> table_;
  Interval window_;
  std::uint64_t next_block_;
  CheckedDecoder<Record> decoder_;
  Record record_{};
};

/// Merges sorted sources, each with a `const Record* next()`, into one.
template <class Record, class Input>
class Merged {
 public:
  explicit Merged(std::vector<Input> sources) : sources_(std::move(sources)) {
    for (Input& source : sources_) {
      if (const Record* record = source.next()) heads_.push_back({record, &source});
    }
    std::ranges::sort(heads_, precedes);
  }

  /// Null at the end. The record holds until the next call.
  const Record* next() {
    if (std::exchange(has_begun_, true) && !heads_.empty()) advance_first();
    return heads_.empty() ? nullptr : heads_.front().record;
  }

 private:
  struct Head {
    const Record* record;
    Input* source;
  };
  static bool precedes(const Head& a, const Head& b) { return *a.record < *b.record; }

  /// A source often stays the first. That takes two comparisons here, but a pop and a push of std's heap.
  void advance_first() {
    Head head = heads_.front();
    head.record = head.source->next();
    if (head.record == nullptr) {
      head = heads_.back();
      heads_.pop_back();
      if (heads_.empty()) return;
    }
    std::size_t place = 0;
    for (std::size_t child = 1; child < heads_.size(); child = 2 * place + 1) {
      if (child + 1 < heads_.size() && precedes(heads_[child + 1], heads_[child])) ++child;
      if (!precedes(heads_[child], head)) break;
      heads_[std::exchange(place, child)] = heads_[child];
    }
    heads_[place] = head;
  }

  std::vector<Input> sources_;
  std::vector<Head> heads_;  ///< A heap, with the least first.
  bool has_begun_ = false;
};

/// The records of all shards that belong to a window, in the order of listings.
template <class Record>
Merged<Record, TableCursor<Record>> merged(const std::vector<RecordTable<Record>>& shards, Interval window) {
  std::vector<TableCursor<Record>> cursors;
  cursors.reserve(shards.size());
  for (const auto& shard : shards) cursors.emplace_back(shard, window);
  return Merged<Record, TableCursor<Record>>(std::move(cursors));
}

}  // namespace rankscope
