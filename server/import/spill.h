#pragma once

#include <algorithm>
#include <boost/mp11/algorithm.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "server/model/events.h"
#include "server/model/sink.h"
#include "server/store/record_codec.h"

/// Events on their way from the thread that read them to the one that sorts their shard.
/// Their processes, tracks, functions and texts are still their writer's own numbers.
namespace rankscope {

/// One end of an arrow that has not met the other yet.
struct Half {
  enum class Side : std::uint8_t { cancel, send, receive, link_start, link_end };

  MessageEnd end;
  Posting posting;
  LinkKey key;                 ///< For a channel: its communicator and tag.
  std::uint32_t peer = kNone;  ///< For a channel: the other process.
  Side side = Side::send;
  ArrowKind kind = ArrowKind::message;
  bool has_bytes = false;
  std::uint64_t bytes = 0;
  std::int64_t tag = kNoTag;
  std::uint32_t label = kNone;
  std::uint32_t ticket = kNone;  ///< Of a link that `OpenLinks` may join.

  /// Those that a half of a channel has.
  static constexpr std::size_t kNearFirst = 3;
  static constexpr std::size_t kSteady = 6;
  auto fields() {
    return std::tie(end.time, end.call_begin, end.call_end, posting.time, posting.serial, bytes, end.function,
                    end.process, end.track, key.high, key.low, peer, side);
  }
};

/// Of a link's start and end, in any form that has these members of a Half.
template <class End>
Message arrow_of(const End& start, const End& end) {
  return {start.end, end.end,     end.end.call_begin, start.has_bytes ? start.bytes : end.bytes,
          start.tag, start.label, start.kind};
}

struct LinkHalf {
  Half half;

  static constexpr std::size_t kNearFirst = 2;
  auto fields() {
    auto& [end, posting, key, peer, side, kind, has_bytes, bytes, tag, label, ticket] = half;
    return std::tie(end.time, end.call_begin, end.call_end, posting.serial, end.process, end.track,
                    end.function, key.high, key.low, side, kind, has_bytes, bytes, tag, label);
  }
};

struct CollectivePiece {
  std::uint64_t communicator = 0;
  std::uint64_t sequence = 0;
  CollectiveKind kind = CollectiveKind::other;
  CollectiveMember member;
  std::uint32_t communicator_name = kNone;
  std::uint32_t root = kNone;

  static constexpr std::size_t kNearFirst = CollectiveMember::kNearFirst;
  auto fields() {
    return std::tuple_cat(member.fields(), std::tie(communicator, sequence, communicator_name, kind, root));
  }
  auto operator<=>(const CollectivePiece&) const = default;
};

/// A piece whose partners must still be found. All of one communicator go to one shard.
struct LoosePiece {
  CollectivePiece piece;
  Grouping grouping = Grouping::unknown;

  static constexpr std::size_t kNearFirst = CollectivePiece::kNearFirst;
  auto fields() { return std::tuple_cat(piece.fields(), std::tie(grouping)); }
};

struct CounterChange {
  std::uint32_t counter = 0;
  bool adds = false;
  std::uint64_t serial = 0;
  CounterSample sample;

  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tuple_cat(sample.fields(), std::tie(counter, adds, serial)); }
  bool operator<(const CounterChange& other) const {
    return std::tie(counter, sample.time, serial) < std::tie(other.counter, other.sample.time, other.serial);
  }
};

/// A record with the part of the source that it came from, whose clock it is on.
template <class Record>
struct Spilled {
  Record record;
  std::uint32_t part = 0;

  static constexpr std::size_t kNearFirst = Record::kNearFirst;
  static constexpr std::size_t kSteady = kFieldCount<Record> - kVaryingFields<Record> + 1;
  auto fields() { return std::tuple_cat(record.fields(), std::tie(part)); }
};

using SpilledRecords =
    std::tuple<Half, LinkHalf, Message, CollectivePiece, LoosePiece, CounterChange, Marker>;

template <class Record>
inline constexpr std::uint32_t kSpillKind = boost::mp11::mp_find<SpilledRecords, Record>::value;

struct SpillChunk {
  std::uint32_t shard;
  std::uint32_t kind;
  std::uint64_t offset;
  std::uint64_t size;
};

/// What a writer has spilled. Its chunks are listed in the files, so that the front rank need not know them.
struct SpillSummary {
  /// Each lists SpillChunks that lie in its own file, by shard. Shard s is in directory s % size.
  std::vector<Extent> directories;
  std::vector<std::uint64_t> shard_bytes;

  auto fields() { return std::tie(directories, shard_bytes); }
};

/// One thread's buffers, for each kind and shard.
class SpillWriter {
 public:
  /// Together the buffers take about `memory` bytes at most.
  SpillWriter(CheckedFileWriter& file, std::uint32_t shards, std::uint64_t memory)
      : file_(file),
        shards_(shards),
        chunk_bytes_(std::clamp<std::uint64_t>(memory / shards / 10, 256, 32 << 10)) {}

  void begin_part(std::uint32_t part) { part_ = part; }

  /// Records with one `key` go to one shard.
  template <class Record>
  [[gnu::flatten]] void add(std::uint64_t key, const Record& record) {
    auto& buffers = std::get<Buffers<Record>>(buffers_);
    if (buffers.empty()) make_buffers<Record>();
    const auto shard = static_cast<std::uint32_t>(key) % shards_;
    auto& buffer = buffers[2 * shard + (is_arrival(record) ? 1 : 0)];
    buffer.add({record, part_});
    // There are too many buffers for the processor to follow by itself.
    __builtin_prefetch(buffer.bytes().data() + buffer.bytes().size() + 128, 1);
    if (buffer.bytes().size() >= chunk_bytes_) flush(buffer, shard);
  }

  void add(const LoosePiece& loose) { add(loose.piece.communicator, loose); }

  /// Writes what it holds of a shard, and frees that memory.
  void flush(std::uint32_t shard) {
    const auto empty = [&](auto& buffers) {
      if (buffers.empty()) return;
      for (auto& buffer : std::span(buffers).subspan(2 * shard, 2)) {
        flush(buffer, shard);
        std::exchange(buffer, {});
      }
    };
    std::apply([&](auto&... buffers) { (empty(buffers), ...); }, buffers_);
  }

  SpillSummary finish() {
    for (std::uint32_t shard = 0; shard < shards_; ++shard) flush(shard);
    std::ranges::stable_sort(chunks_, {}, &SpillChunk::shard);
    SpillSummary summary{{file_.append(chunks_)}, std::vector<std::uint64_t>(shards_)};
    for (const SpillChunk& chunk : chunks_) summary.shard_bytes[chunk.shard] += chunk.size;
    return summary;
  }

 private:
  template <class Record>
  using Buffers = std::vector<RecordEncoder<Spilled<Record>>>;

  /// The two ends of arrows have a buffer each. Like records code better, and the processor can predict them.
  static bool is_arrival(const Half& half) {
    return half.side == Half::Side::receive || half.side == Half::Side::link_end;
  }
  static bool is_arrival(const LinkHalf& link) { return is_arrival(link.half); }
  static bool is_arrival(const auto& /*other*/) { return false; }

  template <class Record>
  [[gnu::noinline]] void make_buffers() {
    std::get<Buffers<Record>>(buffers_).resize(2 * shards_);
  }
  template <class Record>
  [[gnu::noinline]] void flush(RecordEncoder<Spilled<Record>>& buffer, std::uint32_t shard) {
    if (buffer.count() == 0) return;
    const Extent extent = file_.append(buffer.bytes());
    chunks_.push_back({shard, kSpillKind<Record>, extent.offset, extent.size});
    buffer.clear();
  }

  CheckedFileWriter& file_;
  std::uint32_t shards_;
  std::uint64_t chunk_bytes_;
  std::uint32_t part_ = 0;
  boost::mp11::mp_transform<Buffers, SpilledRecords> buffers_;
  std::vector<SpillChunk> chunks_;
};

}  // namespace rankscope
