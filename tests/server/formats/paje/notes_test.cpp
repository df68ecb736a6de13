#include "server/formats/paje/notes.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstring>
#include <map>
#include <random>

#include "tests/support/scratch.h"

namespace rankscope::paje {
namespace {

struct WrittenLine {
  std::string text;   ///< With its end.
  std::string shape;  ///< Empty if it should have none.
  Time time = 0;
};

/// The digests of all pieces, by stripe.
struct Shelf final : DigestSink {
  AttributesRef attributes(std::string_view /*json*/) override { return AttributesRef::none; }
  void progress(double /*fraction*/) override {}
  void add_digest(std::string_view bytes) override { stripes[std::exchange(next, next + pieces)] = bytes; }

  std::uint32_t pieces = 1;
  std::uint32_t next = 0;
  std::map<std::uint32_t, std::string> stripes;
};

/// Follows the notes as an interpreter does. Returns how many lines repeat a shape.
std::size_t check_notes(const std::vector<WrittenLine>& lines, std::uint32_t pieces,
                        std::uint64_t stripe_bytes) {
  std::string text;
  for (const WrittenLine& line : lines) text += line.text;
  const testing::ScratchFolder folder;
  const std::string path = folder.write("run.trace", text);
  Shelf shelf;
  shelf.pieces = pieces;
  for (std::uint32_t piece = 0; piece < pieces; ++piece) {
    shelf.next = piece;
    digest_stripes(path, Clock(1), {piece, pieces, stripe_bytes}, shelf);
  }
  std::size_t count = 0;
  std::size_t repeated = 0;
  std::size_t wrong = 0;
  std::uint64_t offset = 0;
  for (const auto& [stripe, digest] : shelf.stripes) {
    std::vector<LineNote> notes(digest.size() / sizeof(LineNote));
    std::memcpy(notes.data(), digest.data(), digest.size());
    REQUIRE(std::bit_cast<std::uint64_t>(notes.at(0)) == offset);
    std::map<std::uint16_t, std::string> shapes;
    Time time = 0;
    for (const LineNote note : std::span(notes).subspan(1)) {
      using enum LineNote::Kind;
      time += note.later() * (note.kind() == leaps ? LineNote::kLeap : 1);
      if (note.kind() == leaps) continue;
      const WrittenLine& line = lines.at(count++);
      offset += line.text.size();
      if (note.kind() == is_first) shapes[note.shape()] = line.shape;
      repeated += note.kind() == repeats;
      wrong += line.shape.empty() ? note.kind() != is_other
                                  : note.kind() == is_other || shapes[note.shape()] != line.shape ||
                                        time != line.time || note.length() != line.text.size();
    }
  }
  CHECK(count == lines.size());
  CHECK(wrong == 0);
  return repeated;
}

TEST_CASE("the notes of all stripes give each line's shape and time once") {
  const unsigned seed = GENERATE(range(0U, 8U));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  const std::vector<std::string> others = {"", "%EndEventDef", "12 never 2 3", "12 5 \"a b\"",
                                           std::string(900, 'x')};
  std::vector<WrittenLine> lines;
  while (lines.size() < 3000) {
    const Time time = static_cast<Time>(random() >> (3 + random() % 60)) * (random() % 2 == 0 ? 1 : -1);
    const auto id = random() % 2;
    const auto container = random() % 3;
    const std::string tail = std::array{"NA", "7", "8"}[random() % 3];
    if (random() % 9 == 0) {
      lines.push_back({others[random() % others.size()] + "\n"});
    } else {
      lines.push_back({fmt::format("{} {} 2 {} f {}\n", id, time, container, tail),
                       fmt::format("{} {} {}", id, container, tail == "NA"), time});
    }
  }
  const std::size_t repeats = check_notes(lines, 1 + seed % 4, std::uint64_t{50} << 2 * seed);
  if (seed >= 4) CHECK(repeats > lines.size() / 2);
}

TEST_CASE("the numbers of shapes are used again when they run out") {
  std::vector<WrittenLine> lines;
  for (Time time = 0; time < 3 * Time{LineNote::kShapes}; ++time) {
    const std::string shape = std::to_string(time % 4 == 0 ? 0 : time);
    lines.push_back({fmt::format("9 {} 2 3 {}\n", time, shape), shape, time});
  }
  CHECK(check_notes(lines, 1, 1 << 30) > lines.size() / 5);
}

}  // namespace
}  // namespace rankscope::paje
