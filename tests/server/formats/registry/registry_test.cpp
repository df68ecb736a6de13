#include "server/formats/registry.h"

#include <catch2/catch.hpp>

#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope {
namespace {

using namespace std::string_literals;
using Catch::Contains;
using testing::gzipped;
using testing::ScratchFolder;

const std::string kChrome = R"([{"ph":"X","name":"a","ts":1,"dur":1}])";
const std::string kPaje = "# a comment\n\n %EventDef PajeDefineContainerType 0\n";

TEST_CASE("formats go by content") {
  const ScratchFolder folder;
  CHECK(open_reader({folder.write("run.paje", kChrome)}, {})->format() == "chrome");
  CHECK(open_reader({folder.write("run.json", gzipped(kPaje))}, {})->format() == "paje");
}

TEST_CASE("a file that cannot be read is refused with the reason") {
  const auto [content, reason] = GENERATE(table<std::string, std::string>({
      {"\n\x04\x08\x01\x10\x02\n\x02\x08\x03", "no format that rankscope reads"},
      {"\"Kind\",\"Correlation_Id\",\"Start_Timestamp\"\n", "--output-format rocpd"},
      {"SQLite format 3\0"s, "SQLite"},
      {gzipped("DEFAULT_OPTIONS\n"), "the .prv file beside it"},
      {"1:1\n2:2,a\n", "OTF1"},
      {"12 dynamic_trace_events\n", "tau_trace2json"},
      {gzipped(std::string(257, 'x') + "ustar  "), "tar xf"},
      {"PK\x03\x04", "unzip"},
      {"\3757zXZ", "unxz"},
      {"BZh9", "bunzip2"},
      {"", "is empty"},
      {"\xef\xbb\xbf\r\n", "is empty"},
      {gzipped(kChrome).substr(0, 11), "cut short at byte 11"},
      {R"({"schema": "1.0", "nodes": []})", "neither \"traceEvents\""},
      {R"([{"file": "a.c"}])", "neither \"traceEvents\""},
      {"\nsome words\n", "no format that rankscope reads"},
  }));
  const ScratchFolder folder;
  const std::string path = folder.write("a file", content);
  CHECK_THROWS_WITH(open_reader({path}, {}), Contains(path) && Contains(reason));
}

TEST_CASE("a folder without a trace is refused with the reason") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(open_reader({folder.path()}, {}), Contains("is empty"));
  folder.write("notes", "words");
  CHECK_THROWS_WITH(open_reader({folder.path()}, {}), Contains("holds nothing"));
  folder.write("run.data", "PERFILE2");
  CHECK_THROWS_WITH(open_reader({folder.path()}, {}), Contains("run.data is a Linux perf recording"));
}

TEST_CASE("a folder stands for the only trace in a folder below it") {
  const ScratchFolder folder;
  folder.write("logs/notes", "words");
  folder.write(".hidden/run.paje", kPaje);
  const std::string trace = folder.write("first/run.paje", kPaje);
  CHECK(open_reader({folder.path()}, {})->source_files() == std::vector{trace});
  folder.write("second/traces/0.evt", "");
  CHECK_THROWS_WITH(open_reader({folder.path()}, {}), Contains("first and") && Contains("second; name one"));
  std::filesystem::remove(trace);
  CHECK_THROWS_WITH(open_reader({folder.path()}, {}), Contains("second/traces.otf2 is missing"));
}

TEST_CASE("a list may hold stray files, and several formats") {
  const ScratchFolder folder;
  const std::string chrome = folder.write("a", kChrome);
  const std::string notes = folder.write("notes", "words");
  const auto reader = open_reader({chrome, notes}, {});
  CHECK(reader->source_files() == std::vector{chrome});
  CHECK(reader->skipped_files() == std::vector{notes});
  const std::string paje = folder.write("b", kPaje);
  const auto combined = open_reader({chrome, notes, paje}, {});
  CHECK(combined->format() == "chrome+paje");
  CHECK(combined->source_files() == std::vector{chrome, paje});
  CHECK(combined->skipped_files() == std::vector{notes});
}

}  // namespace
}  // namespace rankscope
