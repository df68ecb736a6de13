#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/formats/paje/clock.h"
#include "server/formats/paje/lines.h"
#include "server/model/reader.h"

/// Most lines are like an earlier one but for their time: "12 TIME 2 37 24". Such lines have one *shape*.
/// Finding a line's shape and time takes no knowledge of what anything means, so any thread can do it for any
/// stretch of a file. The interpreter then need not look at most lines at all.
namespace rankscope::paje {

class LineNote {
 public:
  enum class Kind : std::uint8_t {
    repeats,   ///< The latest line with this number had the same shape.
    is_first,  ///< From now on the number stands for this line's shape.
    is_other,  ///< It has no shape, or no usable time after its id.
    leaps,     ///< No line, but a change of time too large for one. `later` counts in `kLeap`.
  };
  static constexpr Time kLeap = Time{1} << 38;
  static constexpr std::size_t kShapes = 1 << 16;

  // With bit fields, g++ puts a note together in memory, which stalls the processor.
  LineNote() = default;
  LineNote(Kind kind, std::uint16_t shape, std::uint32_t length, Time later)
      : bits_(later << 25 | length << 18 | static_cast<int>(kind) << 16 | shape) {}

  Kind kind() const { return static_cast<Kind>(bits_ >> 16 & 3); }
  std::uint16_t shape() const { return static_cast<std::uint16_t>(bits_); }
  /// With its end; 0 if it is not plain.
  std::uint32_t length() const { return bits_ >> 18 & 127; }
  /// Than the note before, or than 0.
  Time later() const { return bits_ >> 25; }

 private:
  std::int64_t bits_;
};

/// The tokens that make a shape are the id and those from 2 to this one. Links name one more container than
/// other lines do, and have a key after that.
inline std::size_t last_token_of_shape(const PlainLine& line) { return line.has(6) ? 5 : 4; }
/// Whether it says more than its shape and time. That is the same for all lines of a shape.
inline bool has_tail(const PlainLine& line) { return line.has(6) || (line.has(5) && line[5] != "NA"); }

class NoteTaker {
 public:
  explicit NoteTaker(const Clock& clock) : clock_(clock) {}

  /// Adds notes of some of the lines that `lines` has next and that begin before `end`. They are plain but
  /// for a lone one. Returns the length of the plain ones, or nothing if there is no such line.
  std::optional<std::size_t> take(LineReader& lines, std::uint64_t end, std::vector<LineNote>& notes);
  /// The next notes will need none of the earlier.
  void restart();

 private:
  static constexpr std::size_t kMostInBatch = 128;

  /// A line's id and whether it has a tail, and then what follows its time. Both are filled up with zeros.
  using Key = std::array<std::uint64_t, 5>;
  struct Probe {
    Key key;  ///< Its first word is 0 if the line has no shape.
    Time time;
    std::uint32_t hash;
    std::uint32_t length;
  };

  void prepare(const PlainLine& line, Probe& probe);
  /// The cell that holds the number of the key, or the empty one where it belongs.
  std::uint16_t& cell_for(const Probe& probe);
  std::uint16_t add_shape(const Probe& probe);
  void forget_shapes();

  Clock clock_;
  Time latest_ = 0;
  std::vector<Key> keys_{{}};  ///< By number, from 1.
  std::vector<std::uint16_t> cells_ = std::vector<std::uint16_t>(256);
  std::array<Probe, kMostInBatch> probes_;
};

/// Makes a digest of each stripe of the piece: the u64 offset of the first line that begins in it, and the
/// notes of all that do.
void digest_stripes(const std::string& path, const Clock& clock, Piece piece, DigestSink& sink);

}  // namespace rankscope::paje
