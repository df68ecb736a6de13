#include <fmt/core.h>

#include <algorithm>

#include "server/formats/chrome/document.h"
#include "tests/server/formats/chrome/fixture.h"

namespace rankscope::chrome {
namespace {

constexpr int kEvents = 6;

std::string sound_event(int number) {
  return as_json(
      fmt::format("{{'ph': 'X', 'name': 'f{0}', 'ts': 170000000000000{0}.5, 'dur': 0.25,\n"
                  " 'args': {{'dims': [[1], []], 'list': [{{'name': 'x'}}, {{'name': 'y'}}]}}}}",
                  number));
}

/// `middle` goes between the two halves of the events.
std::string sound_file(std::string_view middle = "", bool object_form = true) {
  std::string events;
  for (int i = 0; i < kEvents; ++i) {
    if (i == kEvents / 2 && !middle.empty()) events.append(middle).append(",\n");
    events += sound_event(i) + (i + 1 < kEvents ? ",\n" : "\n");
  }
  if (!object_form) return "[\n" + events + "]\n";
  return as_json("{'schemaVersion': 1,\n'traceEvents': [\n") + events +
         as_json("], 'distributedInfo': {'rank': 2}}\n");
}

/// Quicker than an import, for trying every offset.
Lines event_names_in(const ScratchFolder& folder, std::string_view bytes) {
  InputStream input(folder.write("events", bytes));
  Document document(input, nullptr);
  Lines names;
  if (!document.find_events()) return names;
  for (Event event; document.next(event);) names.push_back(event.name.string());
  return names;
}

TEST_CASE("files saved in ordinary ways give the same answers") {
  const Lines expected = slots_of(dump_file(sound_file()));
  REQUIRE(expected.size() == kEvents);
  for (const auto& [form, bytes] : testing::ordinary_forms(sound_file())) {
    CAPTURE(form);
    const TraceDump dump = dump_file(bytes);
    CHECK(slots_of(dump) == expected);
    CHECK(dump.warnings.empty());
  }
}

TEST_CASE("the mistakes of trace writers lose nothing") {
  const auto [members, name] = GENERATE(table<std::string, std::string>({
      {R"('name': 'torch\cuda\__init__.py')", R"(torch\cuda\__init__.py)"},
      {R"('cat': 'python_function', 'name': 'torch\nn\functional.py(7): relu')",
       R"(torch\nn\functional.py(7): relu)"},
      {"'name': 'say('a', 'b')\nagain'", "say(\"a\", \"b\")\nagain"},
      {"'name': 'bell\x07 caf\xe9'", "bell\x07 café"},
      {"'name': 'n', 'args': {'rate': inf, 'id': 10159970886766084423,}", "n"},
      {"'cat': 'c', name': 'n'", "n"},
  }));
  const TraceDump dump =
      dump_file(sound_file(as_json("{'ph': 'X', " + members + ", 'ts': 1700000000000009, 'dur': 1}")));
  REQUIRE(dump.slots.size() == kEvents + 1);
  CHECK(dump.slots.back().at("function").text == name);
  CHECK(dump.warning_count("damaged_event") == 0);
}

TEST_CASE("an event beyond repair costs only itself, and its place is named") {
  const std::string damage = GENERATE(as_json("{'ph': 'X', 'na"), std::string(5000, '\0'), "]",
                                      as_json("{'ph': 'X', 'args': ") + std::string(100'000, '['));
  const std::string file = sound_file(damage, GENERATE(true, false));
  const TraceDump dump = dump_file(file);
  CHECK(dump.slot_count == kEvents);
  CHECK_THAT(
      dump.warnings.at("damaged_event").message,
      Contains(fmt::format("byte {} of", file.find(",\n" + damage + ",\n") + 2)) && Contains("trace.json"));
}

TEST_CASE("large values are read, up to a limit") {
  const auto with_text = [](std::size_t bytes) {
    return sound_file(as_json("{'ph': 'i', 'name': 'big', 'args': {'text': '") + std::string(bytes, 'x') +
                      "\"}}");
  };
  const ScratchFolder folder;
  CHECK(event_names_in(folder, with_text(3 << 20)).size() == kEvents + 1);
  CHECK(event_names_in(folder, with_text(Document::kMostEventBytes + (1 << 20))).size() == kEvents);
}

TEST_CASE("a file cut anywhere keeps its complete events") {
  const std::string file = sound_file("", GENERATE(true, false));
  const ScratchFolder folder;
  for (std::size_t size = 0; size + 1 < file.size(); ++size) {
    CAPTURE(size);
    const std::string cut = file.substr(0, size);
    std::size_t complete = 0;
    while (cut.find(sound_event(complete)) != std::string::npos) ++complete;
    REQUIRE(event_names_in(folder, cut).size() == complete);
    if (size % 41 != 0 || complete == 0) continue;
    const TraceDump dump = dump_file(cut);
    REQUIRE(dump.slot_count == complete);
    REQUIRE(dump.warning_count("cut_short") == 1);
  }
}

TEST_CASE("a changed byte costs at most its own event") {
  const std::string file = sound_file("", GENERATE(true, false));
  const ScratchFolder folder;
  const std::size_t end = file.rfind(sound_event(kEvents - 1)) + sound_event(kEvents - 1).size();
  for (std::size_t at = file.find(sound_event(0)); at < end; ++at) {
    for (const char byte : {'"', '\\', '{', '}', '[', ']', ':', '\0'}) {
      std::string changed = file;
      changed[at] = byte;
      CAPTURE(changed);
      const Lines names = event_names_in(folder, changed);
      for (int i = 0; i < kEvents; ++i) {
        if (changed.find(sound_event(i)) == std::string::npos) continue;
        if (std::ranges::count(names, fmt::format("f{}", i)) != 1) FAIL("event " << i << " was lost");
      }
    }
  }
  SUCCEED();
}

TEST_CASE("a cut archive gives its intact events and a warning") {
  const std::string packed = testing::gzipped(sound_file());
  const TraceDump dump = dump_file(packed.substr(0, packed.size() - 30));
  CHECK(dump.slot_count >= kEvents - 2);
  CHECK(dump.warning_count("damaged_compression") == 1);
}

TEST_CASE("absurd times are kept, but the view opens on the real activity") {
  std::string zeros = as_json("{'ph': 'X', 'name': 'ages', 'ts': 1700000000000001, 'dur': 2e15, 'tid': 1}");
  for (int i = 0; i < 50; ++i) zeros += as_json(", {'ph': 'X', 'name': 'k', 'ts': 0, 'dur': 3}");
  const TraceDump dump = dump_file(sound_file(zeros + as_json(", {'ph': 'X', 'ts': 1, 'dur': 1.8e16}")));
  CHECK(dump.slot_count == kEvents + 51);
  CHECK(dump.focus == Interval{1700000000000000500, 1700000000000005750});
  CHECK(dump.warning_count("absurd_time") > 0);
  CHECK(dump.warning_count("bad_time") == 1);
}

TEST_CASE("PyTorch's span around the recording counts, but the view opens on what it recorded") {
  const TraceDump dump = dump_json(R"([
      {'ph': 'X', 'cat': 'Trace', 'name': 'PyTorch Profiler (0)', 'pid': 'Spans', 'ts': 100, 'dur': 900},
      {'ph': 'i', 's': 'g', 'name': 'Iteration Start: PyTorch Profiler', 'ts': 100},
      {'ph': 'X', 'cat': 'cpu_op', 'name': 'aten::mm', 'ts': 400, 'dur': 50},
      {'ph': 'i', 's': 'g', 'name': 'Record Window End', 'ts': 1200}])");
  CHECK(dump.slot_count == 2);
  CHECK(dump.span == Interval{0, 900'000});
  CHECK(dump.focus == Interval{300'000, 350'000});
}

TEST_CASE("a warning gives the trace's time, not the file's") {
  const TraceDump dump =
      dump_json(R"([{'ph': 'X', 'name': 'a', 'ts': 1000, 'dur': 9}, {'ph': 'E', 'ts': 1020},
                                       {'ph': 's', 'id': 1, 'ts': 1003}])");
  CHECK_THAT(dump.warnings.at("end_without_begin").message, Contains("first at 20000 ns"));
  CHECK_THAT(dump.warnings.at("unmatched_flow").message, Contains("first at 3000 ns"));
}

TEST_CASE("a long pause is not absurd") {
  const TraceDump dump =
      dump_json("[{'ph':'X','name':'a','ts':1,'dur':1},{'ph':'X','name':'a','ts':1e11,'dur':1}]");
  CHECK(dump.focus == dump.span);
  CHECK(dump.warnings.empty());
}

}  // namespace
}  // namespace rankscope::chrome
