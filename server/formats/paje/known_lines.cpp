#include "server/formats/paje/known_lines.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace rankscope::paje {
namespace {

/// The last token that takes part in the look-up. Links name one more container, and have a key after that.
constexpr std::size_t kLastOfOthers = 4;
constexpr std::size_t kLastOfLink = 5;

constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
constexpr std::size_t kMostKeptBytes = 4 * kWordBytes;
static_assert(kMostKeptBytes <= ByteStream::kPadding);

/// Word `number` of `text`, with zeros beyond its end. `text` must lie in the input's window.
std::uint64_t word_of(std::string_view text, std::size_t number) {
  static constexpr auto kOnesThenZeros = [] {
    std::array<unsigned char, 2 * kMostKeptBytes> bytes{};
    std::fill_n(bytes.begin(), kMostKeptBytes, 0xff);
    return bytes;
  }();
  std::uint64_t word = 0;
  std::uint64_t mask = 0;
  std::memcpy(&word, text.data() + number * kWordBytes, kWordBytes);
  std::memcpy(&mask, kOnesThenZeros.data() + kMostKeptBytes - text.size() + number * kWordBytes, kWordBytes);
  return word & mask;
}

/// Whether every line with the key of this one has its subject, and lacks no field.
bool key_tells_all(const PlainLine& line, const Subject& subject) {
  const Layout& layout = *subject.layout;
  const bool is_link = subject.end != nullptr;
  const std::size_t last = is_link ? kLastOfLink : kLastOfOthers;
  return line.has(kLastOfLink + 1) == is_link && layout[Field::time] == 1 &&
         (is_link ? layout[Field::key] == last + 1 && layout.last_required == last + 1
                  : layout.last_required <= last);
}

}  // namespace

std::uint32_t& KnownLines::cell_for(const Probe& probe) {
  for (std::size_t i = probe.hash;; ++i) {
    std::uint32_t& cell = cells_[i & (cells_.size() - 1)];
    if (cell == kNone || std::memcmp(&entries_[cell].key, &probe.key, sizeof(Key)) == 0) return cell;
  }
}

[[gnu::noinline, gnu::flatten]] void KnownLines::look_up(std::span<const PlainLine> batch) {
  for (Probe* probe = probes_.data(); const PlainLine& line : batch) {
    std::string_view id = line.stretch(0, 0);
    std::string_view rest =
        line.has(kLastOfLink + 1) ? line.stretch(2, kLastOfLink) : line.stretch(2, kLastOfOthers);
    if (id.size() > kWordBytes || rest.size() > kMostKeptBytes) id = rest = id.substr(0, 0);
    const Key key{word_of(id, 0), word_of(rest, 0), word_of(rest, 1), word_of(rest, 2), word_of(rest, 3)};
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = key[0] + (key[1] + std::rotl(key[3], 21)) * kOdd +
                                std::rotl((key[2] + std::rotl(key[4], 21)) * kOdd, 17);
    probe->key = key;
    probe->hash = (mixed ^ mixed >> 32) * kOdd >> 32;
    __builtin_prefetch(&cells_[probe->hash & (cells_.size() - 1)]);
    ++probe;
  }
  for (Probe& probe : std::span(probes_).first(batch.size())) {
    probe.entry = cell_for(probe);
    if (probe.entry != kNone) __builtin_prefetch(&entries_[probe.entry].subject.is_foreign);
  }
}

const Subject* KnownLines::find(const LineReader& line) const {
  if (line.plain() == nullptr) return nullptr;
  const std::uint32_t entry = probes_[line.plain() - line.batch().data()].entry;
  return entry != kNone ? &entries_[entry].subject : nullptr;
}

void KnownLines::remember(const LineReader& line, const Subject& subject) {
  if (line.plain() == nullptr || !key_tells_all(*line.plain(), subject)) return;
  const Probe& probe = probes_[line.plain() - line.batch().data()];
  std::uint32_t& cell = cell_for(probe);
  if (probe.key[0] == 0 || cell != kNone) return;
  cell = static_cast<std::uint32_t>(entries_.size());
  entries_.push_back({probe.key, subject, &cell});
  // A collision costs a mispredicted branch, so the table is kept nearly empty.
  constexpr std::size_t kCellsPerEntry = 16;
  constexpr std::size_t kMostEntries = 1 << 16;
  if (entries_.size() * kCellsPerEntry < cells_.size()) return;
  forget();
  if (cells_.size() < kMostEntries * kCellsPerEntry) cells_.resize(2 * cells_.size(), kNone);
}

void KnownLines::forget() {
  if (entries_.empty()) return;
  for (const Entry& entry : entries_) *entry.cell = kNone;
  entries_.clear();
  for (Probe& probe : probes_) probe.entry = kNone;
}

}  // namespace rankscope::paje
