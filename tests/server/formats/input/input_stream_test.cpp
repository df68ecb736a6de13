#include "server/formats/input/input_stream.h"

#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <random>

#include "common/compression.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope {
namespace {

using Catch::Contains;
using testing::gzipped;
using testing::ScratchFolder;

std::string numbered_lines(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += std::to_string(i * 7919L) + " is a line\n";
  return text;
}

std::string rest_of(InputStream& input) {
  std::string bytes;
  while (!input.at_end()) bytes += input.read(10'000);
  return bytes;
}

std::string decoded_text(std::string_view bytes) {
  const ScratchFolder folder;
  InputStream input(folder.write("text", bytes), InputStream::Content::text);
  return rest_of(input);
}

TEST_CASE("any mix of peeks, reads and skips sees the content, however it is packed") {
  const std::string text = numbered_lines(60'000);
  const std::string head = text.substr(0, 300'000);
  const std::string tail = text.substr(head.size());
  const std::string forms[] = {text, gzipped(head) + gzipped("") + gzipped(tail) + std::string(700, '\0'),
                               compress(head) + compress(tail),
                               std::string("\x50\x2a\x4d\x18\x01\0\0\0x", 9) + compress(text),
                               gzipped(gzipped(text))};
  const unsigned form = GENERATE(range(0U, 5U));
  CAPTURE(form);
  const ScratchFolder folder;
  InputStream input(folder.write("a file", forms[form]));
  CHECK(input.compressed() == (form > 0));
  std::mt19937 random(form);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t count = random() % (2 << random() % 18);
    const std::string_view expected = std::string_view(text).substr(at, count);
    if (random() % 2 == 0) {
      REQUIRE(input.skip(count) == expected.size());
    } else {
      const std::string_view window = input.window(count);
      REQUIRE(std::string_view(window.end(), ByteStream::kPadding).find_first_not_of('\0') == window.npos);
      REQUIRE((input.read(count) == expected));
    }
    REQUIRE(input.offset() == (at += expected.size()));
  }
  CHECK(input.at_end());
  CHECK(input.progress() == 1);
  CHECK(input.damage().empty());
}

TEST_CASE("cut compressed data gives what precedes the cut, and says so") {
  const std::string text = numbered_lines(40'000);
  const std::string packed = GENERATE(true, false) ? gzipped(text) : compress(text);
  const ScratchFolder folder;
  std::size_t longest = 0;
  for (std::size_t missing = packed.size() - 4; missing > 0; missing = missing * 2 / 3) {
    InputStream input(folder.write("cut", packed.substr(0, packed.size() - missing)));
    const std::string intact = rest_of(input);
    REQUIRE(text.starts_with(intact));
    REQUIRE_THAT(std::string(input.damage()),
                 Contains("cut short at byte " + std::to_string(packed.size() - missing)));
    longest = intact.size();
  }
  CHECK(longest > text.size() - (128 << 10));
}

TEST_CASE("a large file that is inflated ahead gives the same bytes and damage") {
  const std::string member = gzipped(numbered_lines(40'000));
  std::string packed;
  while (packed.size() < 25 * member.size()) packed += member;
  packed.resize(packed.size() - GENERATE(0, 1000));
  const ScratchFolder folder;
  const std::string path = folder.write("large.gz", packed);
  InputStream plain(path, InputStream::Content::binary, InputStream::Threads::one);
  InputStream ahead(path);
  CHECK((rest_of(ahead) == rest_of(plain)));
  CHECK(ahead.offset() > 6 << 20);
  CHECK(ahead.damage() == plain.damage());
  CHECK(InputStream(path).skip(5 << 20) == 5 << 20);  // Its thread ends with it.
}

TEST_CASE("a changed byte of gzip data never passes unnoticed") {
  const std::string text = numbered_lines(100);
  const std::string packed = gzipped(text);
  const ScratchFolder folder;
  for (std::size_t at = 2; at < packed.size(); ++at) {
    std::string changed = packed;
    changed[at] ^= 0x10;
    InputStream input(folder.write("changed", changed));
    REQUIRE((rest_of(input) == text || !input.damage().empty()));
  }
}

TEST_CASE("garbage after the last member is damage") {
  const ScratchFolder folder;
  InputStream input(
      folder.write("tail", (GENERATE(true, false) ? gzipped("all") : compress("all")) + "and more"));
  CHECK(rest_of(input) == "all");
  CHECK_THAT(std::string(input.damage()), Contains("is damaged"));
}

TEST_CASE("data that expands beyond all reason is refused") {
  const std::string frame = compress(std::string(8 << 20, ' '));
  std::string bomb;
  for (int i = 0; i < 1000; ++i) bomb += frame;
  const ScratchFolder folder;
  InputStream input(folder.write("bomb.zst", bomb));
  CHECK_THROWS_WITH(input.skip(UINT64_MAX), Contains("bomb.zst expands more than 1000 times"));
}

TEST_CASE("text is decoded to UTF-8") {
  using namespace std::string_view_literals;
  CHECK(decoded_text("\xef\xbb\xbfz") == "z");
  CHECK(decoded_text("\xff\xfez\0\xe9\0\x3d\xd8\x00\xde"sv) == "zé😀");
  CHECK(decoded_text(gzipped("\xfe\xff\0z"sv)) == "z");
  CHECK(decoded_text("\xff\xfe\x3d\xd8z\0!"sv) == "\uFFFDz");
  CHECK(decoded_text("caf\xe9") == "caf\xe9");
}

TEST_CASE("a pipe is refused without waiting for its writer") {
  const ScratchFolder folder;
  const std::string pipe = folder.path() / "pipe";
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  CHECK_THROWS_WITH(InputStream(pipe), Contains("not a regular file"));
}

}  // namespace
}  // namespace rankscope
