#include "server/formats/paje/lines.h"

#include <catch2/catch.hpp>
#include <iterator>
#include <random>
#include <sstream>

#include "tests/support/scratch.h"

namespace rankscope::paje {
namespace {

using TokenLines = std::vector<std::vector<std::string>>;

/// A fault stands in for the tokens of its line.
TokenLines split_file(std::string_view text) {
  const testing::ScratchFolder folder;
  InputStream input(folder.write("lines", text));
  TokenLines lines;
  for (LineReader line(input); line.next();) {
    auto& tokens = lines.emplace_back();
    for (std::size_t i = 0; line.has(i); ++i) tokens.emplace_back(line[i]);
    if (!line.fault().empty()) tokens.emplace_back(line.fault());
  }
  return lines;
}

TEST_CASE("quotes hold blanks and comment signs, and nothing is an escape") {
  CHECK(split_file("a \"b #c\" \"\" d\"e f\\ x#y z\n# all\n\"open") ==
        TokenLines{{"a", "b #c", "", "d\"e", "f\\", "x"}, {}, {"lacks a closing quote"}});
}

TEST_CASE("an overlong or zeroed line costs only itself") {
  const std::string text = "a\n" + std::string(3 << 20, 'x') + "\nb " + std::string(9, '\0') + "c\nd";
  CHECK(split_file(text) == TokenLines{{"a"}, {"is longer than 1 MiB"}, {"holds zero bytes"}, {"d"}});
}

TEST_CASE("lines of any length split as a stream splits them") {
  std::mt19937 random(1);
  std::string text;
  TokenLines expected;
  for (int i = 0; i < 3000; ++i) {
    std::string line(random() % 90, ' ');
    for (char& c : line) c = "  \t\rab1.\xe9"[random() % 9];
    std::istringstream words(line);
    expected.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    text += line + '\n';
  }
  CHECK((split_file(text) == expected));
}

}  // namespace
}  // namespace rankscope::paje
