#include "server/formats/chrome/json.h"

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "server/formats/chrome/known_leads.h"
#include "server/formats/chrome/repair.h"
#include "server/formats/input/byte_stream.h"

namespace rankscope::chrome {
namespace {

std::string padded(std::string_view text) { return std::string(text).append(ByteStream::kPadding, '\0'); }

bool scans_whole(std::string_view text) {
  const std::string bytes = padded(text);
  const char* const end = JsonScanner().value(after_space(bytes.data()));
  return end != nullptr && after_space(end) == bytes.data() + text.size();
}

/// Empty if it is beyond repair.
std::string repaired(std::string_view text) {
  const std::string bytes = padded(text);
  std::string result;
  return repair_json({bytes.data(), text.size()}, result) > 0 ? result.substr(0, result.find('\0')) : "";
}

TEST_CASE("the scanner accepts what a library accepts, and repairs are valid") {
  const std::string sound =
      R"({"a long key of an event": [0, -1.5e+3, true, null, {}, []], "b\n\u00e9": {"c": "\"\\"}, "d": false})";
  constexpr std::string_view kBytes = "{}[]\",:\\ \n\x01-+.01eux";
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text = sound;
    for (unsigned edits = 1 + random() % 2; edits > 0; --edits) {
      const std::size_t at = random() % text.size();
      const std::size_t removed = random() % 3;
      text.replace(at, removed, kBytes.substr(random() % kBytes.size(), 1));
    }
    CAPTURE(text);
    const bool valid = nlohmann::json::accept(text);
    REQUIRE(scans_whole(text) == valid);
    const std::string mended = repaired(text);
    REQUIRE((mended.empty() || nlohmann::json::accept(mended)));
    accepted += valid ? 1 : 0;
  }
  CHECK(accepted > 500);
}

TEST_CASE("known leads give the members and faults that scanning gives") {
  const auto members = [](const std::string& bytes, auto&& leads) {
    JsonScanner scanner;
    std::string found;
    const auto note = [&](std::string_view key, Json value) {
      (found += key).append("=").append(value.text);
    };
    const char* const end = scanner.object(bytes.data(), note, 0, leads);
    return std::tuple(found, end, end == nullptr ? scanner.fault() : nullptr);
  };
  const std::vector<std::string> keys = {
      "a", "ab", "a\\\"", "", std::string(27, 'k'), std::string(28, 'k'), std::string(40, 'k')};
  constexpr std::string_view kBytes = "{}\",: \n1";
  std::mt19937 random(1);
  KnownLeads known;
  int accepted = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto space = [&] { return std::string(random() % 8 == 0 ? random() % 3 : 0, ' '); };
    std::string text = "{";
    for (unsigned count = random() % 5; count > 0; --count) {
      text += space() + '"' + keys[random() % keys.size()] + '"' + space() + ":" + space() + "1" + space();
      if (count > 1) text += ",";
    }
    text += "}";
    if (random() % 3 == 0) text[1 + random() % (text.size() - 1)] = kBytes[random() % kBytes.size()];
    CAPTURE(text);
    const std::string bytes = padded(text);
    const auto scanned = members(bytes, JsonScanner::ScannedLeads());
    REQUIRE(members(bytes, known) == scanned);
    accepted += std::get<1>(scanned) != nullptr ? 1 : 0;
  }
  CHECK((accepted > 10000 && accepted < 19000));
}

TEST_CASE("nesting is bounded") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(scans_whole(nested(kMostJsonDepth)));
  CHECK_FALSE(scans_whole(nested(kMostJsonDepth + 1)));
  CHECK(repaired(nested(1'000'000)).empty());
}

TEST_CASE("escapes are undone") {
  CHECK(Json{R"("\"\\\/\n\u0041\u00e9\u20ac\ud83d\ude00\ud83d!")"}.string() == "\"\\/\nAé€😀\uFFFD!");
  CHECK(Json{R"("\ud83d\u0041\ude00\ud83d\ud83d\ude00\u0000\ud83d")"}.string() ==
        std::string("\uFFFDA\uFFFD\uFFFD😀") + '\0' + "\uFFFD");
}

TEST_CASE("what writers get wrong is repaired") {
  CHECK(repaired(R"({"a": "torch\nn\cuda\", "b": 1})") == R"({"a":"torch\\nn\\cuda\\","b":1})");
  CHECK(repaired("{\"a\": \"f(\"x\", \"y\")\n\", \"b\": 1}") == R"x({"a":"f(\"x\", \"y\")\u000a","b":1})x");
  CHECK(repaired(R"({"a": inf, "b": [-inf, nan], "c": , "d": 2,})") ==
        R"({"a":"inf","b":["-inf","nan"],"c":null,"d":2})");
  CHECK(repaired(R"({"a": "x", b": 1 "c": "y" "d": 2})") == R"({"a":"x","b":1,"c":"y","d":2})");
  CHECK(repaired(R"({"a": "x", "b": 1)").empty());
}

}  // namespace
}  // namespace rankscope::chrome
