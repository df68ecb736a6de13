#include <catch2/catch.hpp>
#include <random>

#include "client/lib/names.h"
#include "client/lib/trace_address.h"
#include "common/text.h"
#include "common/words.h"
#include "tests/support/scratch.h"

namespace rankscope::client {
namespace {

using Catch::Contains;

TEST_CASE("lines are split as a shell splits them") {
  CHECK(split_words("  profile\t--from=1s \r") == Words{"profile", "--from=1s"});
  CHECK(split_words(R"(search 'a "b" \c' "d \"e\" \f" g\ h)") ==
        Words{"search", R"(a "b" \c)", R"(d "e" \f)", "g h"});
  CHECK(split_words("a''b '' ProfilerStep#3 # why") == Words{"ab", "", "ProfilerStep#3"});
  CHECK(split_words(" # only a comment").empty());
  CHECK_THROWS_WITH(split_words("search 'open"), Contains("not closed"));
}

TEST_CASE("a quoted word is split back into itself") {
  constexpr std::string_view kLetters = "ab #'\"\\$`;&|*~\n\t(){}!";
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string word(random() % 8, ' ');
    for (char& c : word) c = kLetters[random() % kLetters.size()];
    REQUIRE(split_words(quote_word(word)) == Words{word});
  }
  CHECK(quote_path("~/my runs/*.json;$x") == R"(~/my\ runs/*.json\;\$x)");
}

TEST_CASE("each kind of source is recognised") {
  using enum TraceAddress::Kind;
  const auto names = [](const std::string& word, TraceAddress::Kind kind, const char* machine,
                        const char* name) {
    const TraceAddress source = parse_source({word});
    return source.kind == kind && source.machine == machine && source.names == Words{name};
  };
  CHECK(names("run/traces.otf2", traces, "", "run/traces.otf2"));
  CHECK(names("./at-12:30", traces, "", "./at-12:30"));
  CHECK(names("@server.json", connection_file, "", "server.json"));
  CHECK(names("node7:4100", address, "", "node7:4100"));
  CHECK(names("[::1]:4100", address, "", "[::1]:4100"));
  CHECK(names("me@login:/scratch/a:b", traces, "me@login", "/scratch/a:b"));
  CHECK(names("me@login:4100", traces, "me@login", "4100"));
  CHECK(names("me@[fe80::1]:run", traces, "me@fe80::1", "run"));
  CHECK(names("login:@server.json", connection_file, "login", "server.json"));
  CHECK(parse_address("[::1]:4100")->host == "::1");
  CHECK(parse_source({"login:a", "login:b"}).names == Words{"a", "b"});
}

TEST_CASE("words that are not one source are refused") {
  CHECK_THROWS_WITH(parse_source({}), Contains("no source"));
  CHECK_THROWS_WITH(parse_source({"login:"}), Contains("lacks a path"));
  CHECK_THROWS_WITH(parse_source({"@a", "@b"}), Contains("not one source"));
  CHECK_THROWS_WITH(parse_source({"one:a", "other:b"}), Contains("not one source"));
}

TEST_CASE("a connection file is read back, and one that asks for TLS must pin a certificate") {
  const testing::ScratchFolder folder;
  const Endpoint written{"127.0.0.1", 4100, "a\"b", "http://127.0.0.1:4100/"};
  const Endpoint read = read_connection_file(
      ConnectionFile(ConnectionFile::destination(folder.path() / "good"), written).path());
  CHECK(read.address() == "127.0.0.1:4100");
  CHECK(read.token == written.token);
  const auto json =
      GENERATE("", "[1]", R"({"host": "h", "port": 70000})", R"({"host": "h", "port": 1, "tls": true})");
  CHECK_THROWS_WITH(read_connection_file(folder.write("bad", json)), Contains("not a connection file"));
}

TEST_CASE("long names lose their brackets' insides first") {
  const std::string name = "Kokkos::parallel_for<Functor<double, 3>>(Policy const&, int)";
  CHECK(shorten(name, 80) == name);
  CHECK(shorten(name, 45) == "Kokkos::parallel_for<…>(Policy const&, int)");
  CHECK(shorten(name, 30) == "Kokkos::parallel_for<…>(…)");
  CHECK(shorten(name, 20) == "Kokkos::parallel_for");
  CHECK(shorten(name, 8) == "Kokkos:…");
  CHECK(shorten("abcdefghijklmnopqrstuvwxyz", 25) == "abcdefghijklmn…qrstuvwxyz");
}

TEST_CASE("a shortened name fits and stays UTF-8") {
  for (std::size_t width = 0; width < 30; ++width) {
    const std::string shortened = shorten("größe::行列の積を計算する<é>(x, y)", width);
    CHECK(display_width(shortened) <= width);
    CHECK(to_utf8(shortened) == shortened);
  }
}

}  // namespace
}  // namespace rankscope::client
