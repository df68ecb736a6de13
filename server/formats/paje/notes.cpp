#include "server/formats/paje/notes.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

namespace rankscope::paje {
namespace {

static_assert(sizeof(LineNote) == 8 && PlainLine::kMostBytes < 1 << 7);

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

}  // namespace

void NoteTaker::prepare(const PlainLine& line, Probe& probe) {
  std::string_view id = line.stretch(0, 0);
  std::string_view rest = line.stretch(2, last_token_of_shape(line));
  std::uint64_t tail = has_tail(line) ? std::uint64_t{1} << 63 : 0;
  // A plain line has no zero byte, so no id is like another one that is filled up.
  if (id.size() >= kWordBytes || rest.size() > kMostKeptBytes || !clock_.read(line[1])) {
    id = rest = id.substr(0, 0);
    tail = 0;
  }
  const Key key{word_of(id, 0) | tail, word_of(rest, 0), word_of(rest, 1), word_of(rest, 2),
                word_of(rest, 3)};
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  const std::uint64_t mixed = key[0] + (key[1] + std::rotl(key[3], 21)) * kOdd +
                              std::rotl((key[2] + std::rotl(key[4], 21)) * kOdd, 17);
  probe.key = key;
  probe.time = clock_.now();
  probe.hash = (mixed ^ mixed >> 32) * kOdd >> 32;
  __builtin_prefetch(&cells_[probe.hash & (cells_.size() - 1)]);
}

std::uint16_t& NoteTaker::cell_for(const Probe& probe) {
  for (std::size_t i = probe.hash;; ++i) {
    std::uint16_t& cell = cells_[i & (cells_.size() - 1)];
    if (cell == 0 || std::memcmp(&keys_[cell], &probe.key, sizeof(Key)) == 0) return cell;
  }
}

[[gnu::noinline]] std::uint16_t NoteTaker::add_shape(const Probe& probe) {
  // A collision costs a mispredicted branch, so the table is kept nearly empty.
  constexpr std::size_t kCellsPerShape = 16;
  if (keys_.size() * kCellsPerShape >= cells_.size()) {
    if (keys_.size() < LineNote::kShapes) cells_.resize(2 * cells_.size());
    forget_shapes();
  }
  const auto number = static_cast<std::uint16_t>(keys_.size());
  cell_for(probe) = number;
  keys_.push_back(probe.key);
  return number;
}

void NoteTaker::forget_shapes() {
  keys_.resize(1);
  std::ranges::fill(cells_, 0);
}

void NoteTaker::restart() {
  forget_shapes();
  latest_ = 0;
}

[[gnu::flatten]] std::optional<std::size_t> NoteTaker::take(LineReader& lines, std::uint64_t end,
                                                            std::vector<LineNote>& notes) {
  const std::string_view window = lines.window();
  if (window.empty() || lines.end() >= end) return std::nullopt;
  // A processor overlaps the work on several lines if it is done in loops of its own. The zeros after the
  // window end the batch.
  const std::size_t most = lines.has_plain_ends() ? std::min(end - lines.end(), window.size()) : 0;
  std::size_t count = 0;
  std::size_t length = 0;
  for (PlainLine line; count < kMostInBatch && length < most; ++count) {
    Probe& probe = probes_[count];
    probe.length = static_cast<std::uint32_t>(line.scan(window.data() + length));
    if (probe.length == 0) break;
    length += probe.length;
    prepare(line, probe);
  }
  using enum LineNote::Kind;
  if (count == 0) notes.emplace_back(is_other, 0, 0, 0);
  for (const Probe& probe : std::span(probes_).first(count)) {
    if (probe.key[0] == 0) [[unlikely]] {
      notes.emplace_back(is_other, 0, probe.length, 0);
      continue;
    }
    Time later = probe.time - std::exchange(latest_, probe.time);
    if (std::abs(later) >= LineNote::kLeap) [[unlikely]] {
      notes.emplace_back(leaps, 0, 0, later / LineNote::kLeap);
      later %= LineNote::kLeap;
    }
    const std::uint16_t known = cell_for(probe);
    notes.emplace_back(known != 0 ? repeats : is_first, known != 0 ? known : add_shape(probe), probe.length,
                       later);
  }
  return length;
}

void digest_stripes(const std::string& path, const Clock& clock, Piece piece, DigestSink& sink) {
  InputStream input(path, InputStream::Content::text, InputStream::Threads::one);
  LineReader lines(input);
  NoteTaker taker(clock);
  std::vector<LineNote> notes;
  for (std::uint64_t stripe = piece.number;; stripe += piece.count) {
    lines.skip_to(stripe * piece.stripe_bytes);
    if (lines.window().empty()) return;
    notes.assign(1, std::bit_cast<LineNote>(lines.end()));
    taker.restart();
    while (const auto length = taker.take(lines, (stripe + 1) * piece.stripe_bytes, notes)) {
      if (*length > 0) {
        lines.pass(*length);
      } else {
        lines.next();
      }
    }
    sink.add_digest({reinterpret_cast<const char*>(notes.data()), notes.size() * sizeof(LineNote)});
    sink.progress(input.progress());
  }
}

}  // namespace rankscope::paje
