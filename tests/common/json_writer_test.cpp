#include "common/json_writer.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <string>

#include "common/text.h"

namespace rankscope {
namespace {

TEST_CASE("JSON keeps the order of keys and every digit") {
  JsonWriter json;
  json.begin_object().key("z").number(INT64_MIN).key("a").number(UINT64_MAX).key("reals").begin_array();
  json.number(0.1F).number(0.1 + 0.2).number(2.0).number(std::nan("")).number(HUGE_VALF).end_array();
  CHECK(json.end_object().take() == R"({"z":-9223372036854775808,"a":18446744073709551615,)"
                                    R"("reals":[0.1,0.30000000000000004,2,null,null]})");
}

TEST_CASE("JSON is one line of UTF-8 that is safe for a terminal") {
  JsonWriter json;
  json.begin_object().key("\xe9\"").text(std::string_view("\\\n\0\x1b\x7f\x9b\xc2\x9b€", 11));
  json.key({}).embed("{\"a\":\n\"\x9b\"}").end_object();
  CHECK(json.take() == R"({"é\"":"\\\n\u0000\u001B\u007f\u009b\u009b€","":{"a": "\u009b"}})");
}

TEST_CASE("JSON is taken in pieces, and one document after another") {
  JsonWriter json;
  CHECK(json.begin_array().boolean(true).take() == "[true");
  CHECK(json.null().end_array().take() == ",null]");
  CHECK(json.begin_object().end_object().take() == "{}");
}

TEST_CASE("a byte that is not printable ASCII is found at any place") {
  for (std::size_t size = 1; size < 50; ++size) {
    CHECK(is_printable_ascii(std::string(size, size % 2 == 0 ? ' ' : '~')));
    for (std::size_t place = 0; place < size; ++place) {
      for (const char other : {'\x1f', '\x7f', '\xff'})
        REQUIRE_FALSE(is_printable_ascii(std::string(size, 'a').replace(place, 1, 1, other)));
    }
  }
}

TEST_CASE("each byte that is not part of a UTF-8 character is read as Latin-1") {
  CHECK(to_utf8("aé€😀\U0010ffff") == "aé€😀\U0010ffff");
  CHECK(to_utf8("\xe9t\xe9") == "été");
  CHECK(to_utf8("\xe2\x82€") == "â\u0082€");          // Cut short.
  CHECK(to_utf8("\xe0\x80\xaf") == "à\u0080¯");       // Overlong.
  CHECK(to_utf8("\xed\xa0\xbd") == "í\u00a0½");       // A surrogate.
  CHECK(to_utf8("\xf4\x90\xa1\xa1") == "ô\u0090¡¡");  // Beyond Unicode.
}

}  // namespace
}  // namespace rankscope
