// version1/ was written once from the sample run, and must never be written again.
#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

#include "tests/serving/sample_run.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

const std::filesystem::path kVersion1 = std::filesystem::path(RANKSCOPE_TESTS_FOLDER) / "version1";

Lines split(const std::string& text, char separator) {
  Lines pieces;
  std::istringstream in(text);
  for (std::string piece; std::getline(in, piece, separator);) pieces.push_back(piece);
  return pieces;
}

TEST_CASE("a store of format version 1 gives the answers that it gave when it was written") {
  // A later release may add to the store's folder, so it gets a copy.
  const ScratchFolder store;
  std::filesystem::copy(kVersion1 / "store", store.path());
  LocalServer server({store.path()}, {.ranks = GENERATE(1, 3)});
  std::string answers;
  for (const std::string& request : sample_requests()) answers += answer_text(server, request) + "\n";
  const Lines lines = split(answers, '\n');
  const Lines expected = split(contents_of(kVersion1 / "answers.txt"), '\n');
  REQUIRE(lines.size() == expected.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    CAPTURE(i);
    CHECK_THAT(split(lines[i], ' '), Catch::Contains(split(expected[i], ' ')));  // Columns may be added.
  }

  const TraceDump dump = dump_trace(server);
  CHECK(dump.slot_count == 2 + 2 * 600 + 6);
  CHECK(dump.span.end == 600'000);
  CHECK(dump.warning_count("sample") == 1);
  CHECK(lines_of(dump.profile, {"function", "calls", "inclusive_ns"}) ==
        Lines{"main 2 1200000", "solve 600 360000", "MPI_Send 600 120000", "MPI_Recv 6 4080"});
}

TEST_CASE("write the store and answers of this format version into the working folder", "[.]") {
  import_sample_run("store");
  LocalServer server({"store"});
  std::ofstream answers("answers.txt");
  for (const std::string& request : sample_requests()) answers << answer_text(server, request) << "\n";
  CHECK(answers.flush());
}

}  // namespace
}  // namespace rankscope::testing
