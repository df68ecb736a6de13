#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/formats/paje/containers.h"
#include "server/formats/paje/layout.h"

namespace rankscope::paje {

/// What the identifiers of a line stand for.
struct Subject {
  const Layout* layout = nullptr;
  Type* type = nullptr;
  Container* container = nullptr;
  Value* value = nullptr;       ///< Null for a line that names none.
  Container* end = nullptr;     ///< Of a link.
  StateTrack* track = nullptr;  ///< That a state or the end of a link is on.
  bool is_foreign = false;      ///< Such a line is for another share, and its time makes no difference here.
};

/// Most lines begin like an earlier one, but for their time: "12 TIME 2 37 24". This finds the subject of
/// such a line in one look-up, in place of one for each identifier.
class KnownLines {
 public:
  /// Call it whenever a batch begins.
  void look_up(std::span<const PlainLine> batch);
  /// Null if unknown. It holds until the next `remember` or `forget`.
  const Subject* find(const LineReader& line) const;
  /// Notes the subject of a line, if its form and layout allow that.
  void remember(const LineReader& line, const Subject& subject);
  /// Call it whenever an identifier may have got another meaning, or a container has ended.
  void forget();

 private:
  /// A line's id in the first word, and then what follows its time. Both are filled up with zeros.
  using Key = std::array<std::uint64_t, 5>;
  struct Entry {
    Key key;
    Subject subject;
    std::uint32_t* cell;
  };

  /// What is known of a line of the batch.
  struct Probe {
    Key key{};  ///< Its first word is 0 if the identifiers are too long.
    std::uint32_t hash = 0;
    std::uint32_t entry = kNone;
  };

  /// The cell that names the key's entry, or the empty one where it belongs.
  std::uint32_t& cell_for(const Probe& probe);

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> cells_ = std::vector<std::uint32_t>(256, kNone);
  std::array<Probe, LineReader::kMostInBatch> probes_;
};

}  // namespace rankscope::paje
