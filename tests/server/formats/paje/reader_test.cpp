#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "tests/serving/damage_sweep.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::paje {
namespace {

using Catch::Contains;
using testing::Lines;
using testing::lines_of;
using testing::replaced;
using testing::slots_of;
using testing::TraceDump;

std::string layout(std::string_view event_and_id, std::string_view fields) {
  return "%EventDef Paje" + std::string(event_and_id) + "\n% " + replaced(fields, " ", " string\n% ") +
         " string\n%EndEventDef\n";
}

/// Ids are words, so that the events below can be read.
const std::string kHeader = "# A comment\n" + layout("DefineContainerType kind", "Alias Type Name") +
                            layout("DefineStateType stack", "Alias Type Name") +
                            layout("DefineEventType instant", "Alias Type Name") +
                            layout("DefineVariableType variable", "Name Type Color") +
                            layout("DefineLinkType arrow", "Name Type StartContainerType EndContainerType") +
                            layout("DefineEntityValue value", "Alias Type Name Color") +
                            layout("CreateContainer create", "Time Alias Type Container Name") +
                            layout("DestroyContainer destroy", "Time Type Name") +
                            layout("SetState set", "Time Type Container Value") +
                            layout("PushState push", "Time Type Container Value Size") +
                            layout("PopState pop", "Time Type Container") +
                            layout("ResetState reset", "Time Type Container") +
                            layout("NewEvent event", "Time Type Container Value") +
                            layout("SetVariable assign", "Time Type Container Value") +
                            layout("AddVariable add", "Time Type Container Value") +
                            layout("SubVariable sub", "Time Type Container Value") +
                            layout("StartLink start", "Time Type Container Value StartContainer Key Size") +
                            layout("EndLink end", "Time Type Container Value EndContainer Key");

const std::string kTwoRanks = kHeader + R"(kind H 0 HOST
kind M H MPI
stack S M MPI_STATE
arrow MPI_LINK 0 M M
create 0 h H 0 "node 0"
create 0 b M h rank-1
create 0 a M h rank-0
)";

const std::string kExchange = kTwoRanks + R"(value 1 S PMPI_Send "1 .5 0"
push 1 S b PMPI_Wait NA
push 2 S a 1 100
start 2 MPI_LINK 0 PTP a 1_2_7_0 800
pop 3 S a
pop 4 S b
end 4 MPI_LINK 0 PTP b 1_2_7_0
destroy 5 H h
)";

/// Times are nanoseconds unless told otherwise.
TraceDump dump_text(std::string_view text, std::optional<std::int64_t> unit = 1) {
  const testing::ScratchFolder folder;
  testing::ServerSetup setup;
  setup.options.read.time_unit_ns = unit;
  return testing::dump_trace({folder.write("run.trace", text)}, setup);
}

Lines arrows_of(const TraceDump& dump) {
  return lines_of(dump.arrows, {"kind", "from_track", "to_track", "send_ns", "receive_ns", "bytes", "tag"});
}

TEST_CASE("an SMPI exchange gives ranks, slots and a message, however it was saved") {
  auto forms = testing::ordinary_forms(kExchange);
  forms.emplace_back("clean", kExchange);
  forms.emplace_back(
      "old field names",
      replaced(replaced(kExchange, "% StartContainer ", "%SourceContainer "), "% Type", "% EntityType"));
  for (const auto& [form, bytes] : forms) {
    CAPTURE(form);
    const TraceDump dump = dump_text(bytes);
    CHECK(lines_of(dump.tracks, {"rank", "host"}) == Lines{"0 node 0", "1 node 0"});
    CHECK(slots_of(dump) == Lines{"0 0 PMPI_Send 2 3", "1 0 PMPI_Wait 1 4"});
    CHECK(lines_of(dump.slots, {"attributes"}) == Lines{R"({"Size":100})", "null"});
    CHECK(arrows_of(dump) == Lines{"message 0 1 2 4 800 7"});
    CHECK(dump.file_colors == std::map<std::string, std::uint32_t>{{"PMPI_Send", 0xff8000}});
    CHECK(dump.warnings.empty());
  }
}

TEST_CASE("ranks that SimGrid counts from 1 start at 0") {
  const TraceDump dump = dump_text(replaced(replaced(kExchange, "rank-1", "rank-2"), "rank-0", "rank-1"));
  CHECK(lines_of(dump.arrows, {"from_process", "to_process"}) == Lines{"0 1"});
}

TEST_CASE("times are seconds unless a unit is given") {
  const std::string text = kTwoRanks + "push -.5 S a f\npop 1.8644325268e+03 S a\n";
  CHECK(slots_of(dump_text(text, std::nullopt)) == Lines{"0 0 f -500000000 1864432526800"});
  CHECK(slots_of(dump_text(text, 1'000'000)) == Lines{"0 0 f -500000 1864432527"});
  CHECK(slots_of(dump_text(text, 250)) == Lines{"0 0 f -125 466108"});
}

TEST_CASE("set and reset close the whole stack") {
  const TraceDump dump = dump_text(kTwoRanks + R"(set 1 S a x
push 2 S a y
set 3 S a x
set 3 S a x
push 4 S a y
reset 5 S a
pop 6 S a
)");
  CHECK(slots_of(dump) == Lines{"0 0 x 1 3", "0 1 y 2 3", "0 0 x 3 3", "0 0 x 3 5", "0 1 y 4 5"});
  CHECK(dump.warning_count("unmatched_pop") == 1);
}

TEST_CASE("open states end with their container, or at the last timed line") {
  const TraceDump dump = dump_text(kTwoRanks + R"(create 0 c M 0 rank-2
create 0 d M 0 rank-3
push 1 S a f
push 1 S c f
set 9 S d late
destroy 3 H h
push 4 S a lost
instant E M E
event 7 E c last
value v S unused
)");
  CHECK(slots_of(dump) == Lines{"0 0 f 1 3", "1 0 f 1 7", "2 0 late 9 9"});
  CHECK(lines_of(dump.markers, {"time_ns", "name", "track"}) == Lines{"7 E: last 1"});
  CHECK(dump.warning_count("destroyed_container") == 1);
  CHECK(dump.warning_count("unclosed_state") == 1);
}

TEST_CASE("a state that steps back in time is moved, with a warning") {
  const TraceDump dump = dump_text(kTwoRanks + "set 5 S a x\nset 3 S a y\nreset 8 S a\n");
  CHECK(slots_of(dump) == Lines{"0 0 x 5 5", "0 0 y 5 8"});
  CHECK(dump.warning_count("time_runs_backwards") > 0);
}

TEST_CASE("aliases win over names, and names need not be unique") {
  const TraceDump dump = dump_text(kHeader + R"(kind P 0 Process
kind T P Thread
stack S T Function
stack Q T Phase
value one S two
value "two" S "caf)"
                                             "\xe9"
                                             R"( #2" "no colour"
create 0 p P 0 app
create 0 0 T p worker
create 0 t T p worker
push 1 S 0 two
push 1 S t one
push 1 Q t ""
destroy 2 P app
)");
  CHECK(slots_of(dump) == Lines{"0 0 café #2 1 2", "1 0 two 1 2", "2 0  1 2"});
  CHECK(lines_of(dump.tracks, {"process_name", "kind"}) == Lines{"app main", "app thread", "app other"});
  CHECK(dump.file_colors.empty());
}

TEST_CASE("links match on container, type and key, in either order") {
  const TraceDump dump = dump_text(kTwoRanks + R"(arrow wire 0 H H
start 0 wire 0 topology h k
end 0 wire 0 topology h k
set 0 S a f
set 0 S b f
end 1 MPI_LINK 0 PTP b "a key"
start 2 MPI_LINK 0 PTP a "a key"
start 3 MPI_LINK 0 PTP a k
end 4 MPI_LINK h PTP b k
)");
  CHECK(arrows_of(dump) == Lines{"wiring null null 0 0 0 null", "message 0 1 2 1 0 null"});
  CHECK(dump.warning_count("unmatched_link") == 2);
}

const std::string kCategories = kHeader + R"(kind H 0 HOST
kind L 0 LINK
variable power H "1 1 1"
variable psolve H "1 0 0"
variable bsolve L "1 0 0"
create 0 h H 0 node
create 0 l L 0 cable
assign 0 power h 123456789
)";

TEST_CASE("categories give flops for each host and bytes for each link") {
  const TraceDump dump = dump_text(kCategories + R"(add 1 bsolve l 30
sub 3 psolve h 100
add 1 psolve h 100
destroy 2 L l
destroy 4 H h
)",
                                   std::nullopt);
  CHECK_THAT(lines_of(dump.counters, {"name", "scope", "category", "unit", "total"}),
             Catch::UnorderedEquals(Lines{"power node null flop/s 493827156", "psolve node solve flop/s 200",
                                          "bsolve cable solve byte/s 30"}));
  CHECK(dump.warnings.empty());
}

TEST_CASE("categories without amounts are named in a warning") {
  CHECK_THAT(dump_text(kCategories).warnings.at("empty_categories").message, Contains("(solve)"));
}

TEST_CASE("a bad line costs only itself, and is named") {
  const auto [line, kind] = GENERATE(table<std::string, std::string>({{"jump 1 S a", "unknown_event"},
                                                                      {"push 1 S a", "missing_field"},
                                                                      {"push 1e99 S a f", "bad_time"},
                                                                      {"push 1 X a f", "unknown_type"},
                                                                      {"push 1 S x f", "unknown_container"},
                                                                      {"assign 1 S a many", "bad_value"},
                                                                      {"push 1 S a \"f", "damaged_line"},
                                                                      {"% Time date", "damaged_line"}}));
  const TraceDump dump = dump_text(kTwoRanks + line + "\npush 2 S a f\npop 3 S a surplus tokens\n");
  CHECK(slots_of(dump) == Lines{"0 0 f 2 3"});
  CHECK_THAT(dump.warnings.at(kind).message,
             Contains(fmt::format("line {}, byte {} of", std::ranges::count(kTwoRanks, '\n') + 1,
                                  kTwoRanks.size())));
}

TEST_CASE("a producer that writes milliseconds is pointed out, unless the unit is given") {
  const std::string text = kExchange + "kind CT_Program 0 Program\nstack ST_Thread CT_Program State\n";
  CHECK_THAT(dump_text(text, std::nullopt).warnings.at("time_unit").message, Contains("--time-unit ms"));
  CHECK(dump_text(text).warnings.empty());
}

TEST_CASE("a file cut anywhere keeps the states that it opened") {
  for (std::size_t size = kTwoRanks.size(); size < kExchange.size(); size += 4) {
    const std::string cut = kExchange.substr(0, size);
    CAPTURE(cut.substr(kTwoRanks.size()));
    const auto has = [&](std::string_view text) { return cut.find(text) != std::string::npos; };
    const TraceDump dump = dump_text(cut);
    REQUIRE(dump.slots.size() == std::size_t{has("push 1 S b P")} + has("push 2 S a 1"));
    if (has("push 1") && !has("PTP b 1_2_7_0")) REQUIRE_FALSE(dump.warnings.empty());
  }
}

TEST_CASE("damage to the header leaves the slots, a warning, or a refusal that names its place") {
  const testing::ScratchFolder folder;
  for (const std::size_t offset : testing::spread_offsets(kTwoRanks.size(), 60)) {
    CAPTURE(offset);
    for (const std::string& text : {kExchange.substr(0, offset), testing::flipped(kExchange, offset)}) {
      const std::string file = folder.write("run.trace", text);
      const auto dump = testing::dump_unless_refused(file, file, offset < kHeader.find("% Alias"));
      if (dump) CHECK((dump->slots.size() == 2 || !dump->warnings.empty()));
    }
  }
}

TEST_CASE("a changed byte among the events spares the other rank") {
  std::mt19937 random(1);
  const std::size_t first = kExchange.find("push 2");
  const std::size_t last = kExchange.find("\npop 4");
  for (int i = 0; i < 40; ++i) {
    std::string changed = kExchange;
    changed[first + random() % (last - first)] ^= static_cast<char>(4 << random() % 6);
    CAPTURE(changed.substr(first));
    REQUIRE_THAT(lines_of(dump_text(changed).slots, {"function", "begin_ns", "end_ns"}),
                 Catch::VectorContains(std::string("PMPI_Wait 1 4")));
  }
}

/// One more line of a run among eight ranks, or now and then a few that change what later ones mean.
std::string random_lines(std::mt19937& random, int time) {
  const auto below = [&](unsigned count) { return random() % count; };
  const auto one_of = [&](const Lines& lines) { return lines[below(lines.size())]; };
  const std::string when = below(30) > 0 ? std::to_string(time)
                                         : one_of({"0", "7.", "1.2.3", ".5", "-3", "1e2", "1:5", "never",
                                                   "5000000000", "999999999.9", "00000000000000021.5"});
  const std::string rank = fmt::format("r{}", below(8));
  const std::string stack = fmt::format("{} {} {}", when, below(9) > 0 ? "S" : "T", rank);
  const std::string link = fmt::format("{} MPI_LINK 0 {} {}", when, below(9) > 0 ? "PTP" : "G", rank);
  switch (below(150) == 0 ? 12 : below(12)) {
    case 0:
    case 1:
    case 2:
      return fmt::format("push {} f{}{}", stack, below(2), one_of({"", " NA", " 7", " 8 surplus"}));
    case 3:
    case 4:
    case 5:
    case 6:
      return "pop " + stack;
    case 7:
      return fmt::format("start {} 1_2_{}_0 {}", link, below(5), below(99));
    case 8:
      return fmt::format("end {}{}", link, below(9) > 0 ? fmt::format(" 1_2_{}_0", below(5)) : "");
    case 9:
      return one_of({"set ", "reset ", "event ", "add "}) + stack + " 1";
    case 10:
      return fmt::format("push {} {}", stack,
                         one_of({"MPI_Barrier", "f0 \"", "a_name_that_is_too_long_for_a_key_1",
                                 "a_name_that_is_too_long_for_a_key_2"}));
    case 11:
      return one_of({"", "push " + stack, "pop " + when, "pop " + when + " S nobody", " pop\t" + stack});
    default:
      return one_of({fmt::format("destroy {} M {}", time, rank),
                     fmt::format("create {} {} M h rank-{}", time, rank, 8 + time),
                     fmt::format("value f0 S g{} \"1 0 0\"", time), fmt::format("stack T M T{}", time),
                     layout("PopState pop", one_of({"Time Container Type", "Time Type Container"})),
                     layout("EndLink end", one_of({"Time Type Container Value Key EndContainer",
                                                   "Time Type Container Value EndContainer Key"})),
                     layout("PushState set", "Value Type Container Time")});
  }
}

std::string random_run(std::mt19937& random) {
  std::string text = kTwoRanks + "stack T M T\n";
  for (int rank = 0; rank < 8; ++rank) text += fmt::format("create 0 r{0} M h rank-{0}\n", rank);
  for (int time = 0; time < 1500; ++time) text += random_lines(random, time) + "\n";
  return text;
}

TEST_CASE("a line that is like an earlier one means what it would mean by itself") {
  const unsigned seed = GENERATE(range(0U, 4U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const std::string text = random_run(random);
  const testing::ScratchFolder folder;
  const auto dump_with = [&](std::string_view line_end) {
    return testing::dump_trace({folder.write("run.trace", replaced(text, "\n", line_end))});
  };
  // A comment makes a line take the slow way, on which each identifier is looked up.
  CHECK(testing::difference(dump_with(" \n"), dump_with("#\n")).empty());
}

TEST_CASE("a Paje file gives the same trace and warnings however it is divided") {
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::string text = random_run(random);
  if (seed % 4 == 1) text = replaced(text, "\n", "\r\n");
  if (seed == 2) text = "\uFEFF" + text;
  if (seed == 4) text = replaced(text, "\n", "\r");
  if (seed % 3 == 0) text = testing::gzipped(text);
  if (seed % 5 == 0) text.resize(text.size() * 9 / 10);
  const testing::ScratchFolder folder;
  const std::string path = folder.write("run.trace", text);
  const TraceDump divided =
      testing::dump_trace({path}, {.ranks = 2 + static_cast<int>(seed / 2 % 4),
                                   .threads = 1 + seed % 2,
                                   .options = {.stripe_bytes = seed % 3 == 0 ? 99U : 99U << seed % 7}});
  CHECK(testing::difference(testing::dump_trace({path}), divided).empty());
}

}  // namespace
}  // namespace rankscope::paje
