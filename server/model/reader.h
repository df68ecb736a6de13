#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/model/sink.h"

namespace rankscope {

struct ReadOptions {
  /// Nanoseconds in one unit of a file that does not give its unit. Absent: the format's custom.
  std::optional<std::int64_t> time_unit_ns;
};

/// How several threads can work on one part. The trace must come out the same however it is divided.
struct Division {
  /// So many threads first call `digest`, each for some stripes of the part.
  std::uint32_t pieces = 0;
  /// So many threads call `read` for the whole part. Each sink keeps the calls of some tracks, and one keeps
  /// all else. The reader must do the same for each, and name the function of every collective.
  std::uint32_t shares = 1;
  /// In place of that, each sink keeps all that it gets, and the reader gives it only its `own_share`.
  bool is_dealt_by_reader = false;

  /// Each share repeats the reader's own work, so beyond this many little is gained.
  static constexpr std::uint32_t kMostShares = 8;
  static Division shared_by(std::uint32_t workers) { return {0, std::min(workers, kMostShares)}; }
  /// For a reader that deals out so many `units`, such as threads, of which none is split.
  static Division dealt_by_reader(std::uint32_t workers, std::uint64_t units) {
    return {0, static_cast<std::uint32_t>(std::min<std::uint64_t>(shared_by(workers).shares, units)), true};
  }
  /// For a file that each piece must pass over, so that more pieces than threads would only add work.
  static Division of_passes(std::uint32_t workers) {
    return {shared_by(workers).shares, shared_by(workers).shares};
  }
  /// For a file that can be entered anywhere. Several pieces for each thread even out their speeds.
  static Division of_stripes(std::uint32_t workers) {
    constexpr std::uint32_t kPiecesPerWorker = 8;
    constexpr std::uint32_t kMostPieces = 256;
    return {std::min(workers * kPiecesPerWorker, kMostPieces), shared_by(workers).shares};
  }
};

/// Stripe `number` of a part, and every `count`-th after it.
struct Piece {
  std::uint32_t number = 0;
  std::uint32_t count = 1;
  std::uint64_t stripe_bytes = 0;
};

class DigestSink : public ParserSink {
 public:
  /// Dropped: `read` must give the same warnings, with or without the digests.
  void warn(WarningKind /*kind*/, std::string_view /*message*/, std::uint64_t /*count*/) final {}
  /// As in TraceSink, for a text of at most `kMaxAttributeBytes`.
  virtual AttributesRef attributes(std::string_view json) = 0;
  /// Takes all that `read` needs to know of the piece's next stripe.
  virtual void add_digest(std::string_view bytes) = 0;
};

/// A trace that has been recognised. Every rank makes its own from the same paths, and all must agree on the
/// parts. Making one is cheap, since it also happens when the trace is cached: parse in `part_sizes` or
/// `read`.
class Reader {
 public:
  virtual ~Reader() = default;

  /// As `info` shows it, such as "otf2".
  virtual std::string format() const = 0;
  /// Every file whose change would change the trace, in a fixed order.
  virtual std::vector<std::string> source_files() const = 0;
  /// Files beside those that it warns of having skipped. Only their names matter to the trace.
  virtual std::vector<std::string> skipped_files() const { return {}; }
  /// Divides the trace into parts that can be read independently; returns roughly the bytes of each.
  /// Called once, before any `read`. Throws if nothing of the trace can be read.
  virtual std::vector<std::uint64_t> part_sizes() = 0;
  /// Reads one part. Several threads call it at once, each with its own part and sink. Damage that spares
  /// some of the trace is a warning; what concerns the whole trace is reported by part 0.
  virtual void read(std::size_t part, TraceSink& sink) const = 0;

  /// Whether `read` must pass over all of the part, however little of it the sink wants.
  virtual bool is_packed(std::size_t /*part*/) const { return false; }
  /// May write a packed part to the sink's `unpacked_file`, for all that read it. Only then is it divided.
  virtual void unpack_part(std::size_t /*part*/, ParserSink& /*sink*/) const {}
  /// For a part that is so large that it should keep several `workers` busy.
  virtual Division division(std::size_t /*part*/, std::uint32_t /*workers*/) const { return {}; }
  /// Does the work that needs no knowledge of earlier events. Its warnings go into the digests.
  virtual void digest(std::size_t /*part*/, Piece /*piece*/, DigestSink& /*sink*/) const {}
  /// Whether `read`, but for unpacking, takes only about the sink's `wanted_fraction` of its usual time.
  virtual bool can_preview(std::size_t /*part*/) const { return true; }
};

}  // namespace rankscope
