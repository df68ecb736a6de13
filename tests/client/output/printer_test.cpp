#include "client/output/printer.h"

#include <fcntl.h>

#include <catch2/catch.hpp>
#include <limits>

#include "client/lib/posix.h"
#include "client/output/readable.h"
#include "client/output/table_maker.h"
#include "common/units.h"
#include "tests/support/scratch.h"

namespace rankscope::client {
namespace {

std::string written_by(const std::function<void(Output&)>& write) {
  const testing::ScratchFolder folder;
  const auto path = folder.write("out", "");
  const Descriptor file(open(path.c_str(), O_WRONLY));
  Output out(file.get(), "the test's file");
  write(out);
  out.flush();
  return testing::contents_of(path);
}

std::string printed(Format format, const std::vector<pb::Table>& batches, unsigned width = 0,
                    std::optional<std::uint64_t> limit = {}) {
  return written_by([&](Output& out) {
    const auto printer = format == Format::table ? make_text_printer(out, width) : make_printer(format, out);
    printer->set_limit(limit);
    for (const pb::Table& batch : batches) printer->add(batch);
    printer->finish();
  });
}

pb::Table calls(std::initializer_list<std::string> functions, const std::string& name = "") {
  auto list = TableMaker::list(name);
  std::int64_t count = 1;
  for (const std::string& function : functions) {
    list.text("function", function).integer("calls", count *= 100).integer("pid", std::nullopt);
    list.integer("self_ns", count * 15, pb::Column::DURATION).integer("id", 3).detail();
  }
  return list.table();
}

TEST_CASE("the batches of an unnamed table are one JSON array") {
  CHECK(printed(Format::json, {calls({"a"}), calls({"b"})}) ==
        R"([{"function":"a","calls":100,"pid":null,"self_ns":1500,"id":3},)"
        R"({"function":"b","calls":100,"pid":null,"self_ns":1500,"id":3}])"
        "\n");
  CHECK(printed(Format::json, {calls({})}) == "[]\n");
}

TEST_CASE("records and named tables are one JSON object") {
  const pb::Table own = TableMaker::record().boolean("exact", true).texts("stack", {"main", "f"}).table();
  const pb::Table named =
      TableMaker::record("pop").integer("at_ns", (1LL << 62) - 2, pb::Column::TIME).table();
  CHECK(printed(Format::json, {own, calls({}, "findings"), named}) ==
        R"({"exact":true,"stack":["main","f"],"findings":[],"pop":{"at_ns":4611686018427387902}})"
        "\n");
}

TEST_CASE("JSON has null for what is not a number, and embeds only sound attributes") {
  pb::Table table = TableMaker::list().text("attributes", R"({"a":1})").text("attributes", "{}}").table();
  pb::Column& reals = *table.add_columns();
  reals.set_name("x");
  reals.set_kind(pb::Column::REAL);
  reals.add_reals(0.1);
  reals.add_reals(std::numeric_limits<double>::quiet_NaN());
  CHECK(printed(Format::json, {table}) == R"([{"attributes":{"a":1},"x":0.1},{"attributes":"{}}","x":null}])"
                                          "\n");
}

TEST_CASE("attributes that go on after a zero byte are not embedded") {
  const pb::Table table = TableMaker::list().text("attributes", std::string("{}\0x", 4)).table();
  CHECK(printed(Format::json, {table}) == "[{\"attributes\":\"{}\\u0000x\"}]\n");
}

TEST_CASE("CSV quotes, and defuses formulas but not negative numbers") {
  auto list = TableMaker::list();
  for (const char* name : {"f(a, \"b\")", "=1+1", " @x", "a-b"}) list.text("name", name).integer("t", -5);
  CHECK(printed(Format::csv, {list.table()}) ==
        "name,t\n\"f(a, \"\"b\"\")\",-5\n'=1+1,-5\n' @x,-5\na-b,-5\n");
}

TEST_CASE("a table for people is aligned, has units, and leaves out empty and detail columns") {
  CHECK(printed(Format::table, {calls({"main", "evil\x1b[2J"})}) ==
        " calls     self  function\n"
        "   100  1.50 us  main\n"
        "10,000   150 us  evil\\x1b[2J\n");
}

TEST_CASE("names are shortened only for a terminal") {
  const pb::Table table = calls({"solve<std::vector<double>>(Grid const&)"});
  CHECK(printed(Format::table, {table}, 30) == "calls     self  function\n  100  1.50 us  solve<…>(…)\n");
  CHECK_THAT(printed(Format::table, {table}), Catch::Contains("solve<std::vector<double>>(Grid const&)"));
}

TEST_CASE("the limit counts across batches") {
  CHECK(printed(Format::csv, {calls({"a", "b"}), calls({"c", "d"})}, 0, 3) ==
        printed(Format::csv, {calls({"a", "b"}), calls({"c"})}));
}

TEST_CASE("a table longer than what is measured loses no row") {
  const std::string text = printed(Format::table, std::vector<pb::Table>(1500, calls({"a", "b"})));
  CHECK(std::ranges::count(text, '\n') == 3001);
}

TEST_CASE("a batch that does not add up is refused") {
  pb::Table table = calls({"a"});
  SECTION("too many rows") { table.set_rows(UINT32_MAX); }
  SECTION("rows without columns") { table.clear_columns(); }
  SECTION("a text that is not there") { table.mutable_columns(0)->set_integers(0, 1); }
  SECTION("a null outside") { table.mutable_columns(1)->add_nulls(1); }
  SECTION("a list without lengths") { table.mutable_columns(1)->set_list(true); }
  CHECK_THROWS_WITH(printed(Format::json, {table}), Catch::Contains("malformed"));
}

TEST_CASE("instants share a unit, and read back exactly") {
  TimeStyle style;
  for (const Time time : {0, 1'500'000, -20'250'000}) style.include(time);
  CHECK(style(0) == "0.00 ms");
  CHECK(style(-20'250'000) == "-20.25 ms");
  for (const Time time : {Time{1}, Time{-999}, Time{1'500'000}, kTimeLimit - 1}) {
    std::string text = style(time);
    std::erase(text, ' ');
    CHECK(parse_duration(text) == time);
  }
}

TEST_CASE("held output is written whole or not at all, however long it is") {
  const std::string piece(GENERATE(10, 9 << 20), 'x');
  const std::string text = written_by([&](Output& out) {
    for (const bool keep : {false, true}) {
      out.hold();
      for (const char* name : {"a", "b", "c"}) out.write(name + piece);
      if (!keep) out.discard();
    }
  });
  const bool is_whole = text == "a" + piece + "b" + piece + "c" + piece;
  CHECK(is_whole);
}

}  // namespace
}  // namespace rankscope::client
