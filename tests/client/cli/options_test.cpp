#include <catch2/catch.hpp>

#include "client/cli/scope.h"

namespace rankscope::client {
namespace {

using Catch::Contains;

Scope scope_of(std::string_view line) {
  Scope scope;
  Options options;
  scope.declare(options);
  parse_options(options, split_words(line));
  return scope;
}

pb::Info spanning(Time begin, Time end) {
  pb::Info info;
  info.set_begin_ns(begin);
  info.set_end_ns(end);
  return info;
}

TEST_CASE("options and operands may be mixed") {
  std::string name;
  bool flag = false;
  Options options;
  options.text("-o,--output", "FILE", "", name);
  options.flag("--flag", "", flag);
  const Parsed parsed = parse_options(options, split_words("a -o [x,y] b --flag c -- --d"));
  CHECK(parsed.operands == Words{"a", "b", "c", "--d"});
  CHECK(name == "[x,y]");
  CHECK(flag);
  CHECK(parse_options(options, {"--help"}).wants_help);
}

TEST_CASE("wrong usage names the option") {
  CHECK_THROWS_WITH(scope_of("--form 1s"), Contains("no option --form"));
  CHECK_THROWS_WITH(scope_of("--from"), Contains("--from lacks its value"));
  CHECK_THROWS_WITH(scope_of("--from= 1s"), Contains("lacks its value"));
  CHECK_THROWS_WITH(scope_of("--from 1s --from 2s"), Contains("give it once"));
  CHECK_THROWS_WITH(scope_of("--from 5"), Contains("--from") && Contains("unit"));
  CHECK_THROWS_WITH(scope_of("--to 1s --from 2s"), Contains("reversed"));
  CHECK_THROWS_WITH(scope_of("--from 60% --to 40%"), Contains("reversed"));
  CHECK_THROWS_WITH(scope_of("--from 60% --to 5ns").window(spanning(0, 100)), Contains("reversed"));
}

TEST_CASE("a window's ends are exact, and absent unless given") {
  const pb::Window window = scope_of("--from=-5ns").window({});
  CHECK(window.from_ns() == -5);
  CHECK_FALSE(window.has_to_ns());
  const pb::Info info = spanning(-7, 4'000'000'000'000'000'001);
  CHECK(Instant("0%").resolve(info) == -7);
  CHECK(Instant("12.5%").resolve(info) == 499'999'999'999'999'994);
  CHECK(Instant("100%").resolve(info) == info.end_ns());
  CHECK(Instant("33.333333333333336%").resolve(spanning(0, 1000)) == 333);
  CHECK_THROWS_WITH(Instant(GENERATE("%", "101%", "-1%", "1m%", "1.2.3%")), Contains("0% to 100%"));
}

TEST_CASE("lists of numbers are read") {
  const auto ranges = parse_ranges("0-7,12,40-");
  REQUIRE(ranges.size() == 3);
  CHECK((ranges[0].first() == 0 && ranges[0].last() == 7));
  CHECK((ranges[1].first() == 12 && ranges[1].last() == 12));
  CHECK((ranges[2].first() == 40 && ranges[2].last() == UINT32_MAX));
  CHECK_THROWS_WITH(parse_ranges(GENERATE("", "1,", "7-3", "-1", "a", "4294967296")), Contains("0-7,12"));
}

TEST_CASE("a pattern's syntax shows in its spelling") {
  CHECK(parse_pattern("/usr/lib").syntax() == pb::Pattern::SUBSTRING);
  CHECK(parse_pattern("/^MPI_/").syntax() == pb::Pattern::REGEX);
  CHECK(parse_pattern("/^MPI_/").text() == "^MPI_");
  CHECK(parse_pattern("=/a/").syntax() == pb::Pattern::EXACT);
  CHECK(parse_pattern("=/a/").text() == "/a/");
}

}  // namespace
}  // namespace rankscope::client
