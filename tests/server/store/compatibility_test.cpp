// The folders version*/ were each written once from the sample run, and must never be written again.
#include <catch2/catch.hpp>
#include <fstream>
#include <sstream>

#include "server/store/trace.h"
#include "tests/serving/sample_run.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

const std::filesystem::path kTests = RANKSCOPE_TESTS_FOLDER;

std::map<std::string, std::string> contents_by_name(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    files[entry.path().filename()] = contents_of(entry.path());
  return files;
}

Lines split(const std::string& text, char separator) {
  Lines pieces;
  std::istringstream in(text);
  for (std::string piece; std::getline(in, piece, separator);) pieces.push_back(piece);
  return pieces;
}

TEST_CASE("a store of each format version gives the answers that it gave, and is left as it is") {
  const std::filesystem::path version = kTests / GENERATE("version1", "version2");
  const auto [ranks, is_index_damaged, is_copied] = GENERATE(
      table<int, bool, bool>({{1, false, false}, {3, false, true}, {3, true, false}, {1, true, true}}));
  CAPTURE(version, ranks, is_index_damaged, is_copied);
  const ScratchFolder store;
  const ScratchFolder other;
  std::filesystem::copy(version / "store", store.path());
  if (is_index_damaged) store.write("data-7", "cut");
  const auto before = contents_by_name(store.path());
  LocalServer server({store.path()},
                     {.ranks = ranks, .options = {.output = is_copied ? other.path() / "new" : ""}});
  std::string answers;
  for (const std::string& request : sample_requests()) answers += answer_text(server, request) + "\n";
  const Lines lines = split(answers, '\n');
  const Lines expected = split(contents_of(version / "answers.txt"), '\n');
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
  CHECK(contents_by_name(store.path()) == before);
}

TEST_CASE("a store of version 1 gains roles and kinds") {
  const ScratchFolder copy;
  const std::string output = copy.path() / "new";
  LocalServer server({kTests / "version1/store"}, {.options = {.output = output}});
  dump_trace(server);
  RankCache cache;
  const Trace trace({output}, cache);
  Lines roles;
  for (FunctionId function = 0; function < trace.functions().size(); ++function)
    roles.push_back(
        std::string(trace.function_name(function)).append(" ").append(role_name(trace.role(function))));
  CHECK_THAT(roles, Catch::Contains(Lines{"MPI_Recv receive", "MPI_Send send", "solve work"}));
  CHECK(merged(trace.collectives(), Interval::everything()).next()->kind == CollectiveKind::allreduce);
}

struct Earlier {
  std::int64_t first = 0;
  static constexpr std::size_t kNearFirst = 0;
  auto fields() { return std::tie(first); }
};
struct Later : Earlier {
  std::int64_t added = 7;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the codec knows the type.
  auto fields() { return std::tie(first, added); }
};

TEST_CASE("records can gain a field, for readers of both the earlier and the later kind") {
  const auto padded = [](std::string_view bytes) { return std::string(bytes) + std::string(24, '\0'); };
  RecordEncoder<Earlier> earlier;
  RecordEncoder<Later> later;
  for (const std::int64_t value : {5, -300}) {
    earlier.add({value});
    later.add({{value}, 1000 * value});
  }
  const std::string earlier_bytes = padded(earlier.bytes());
  const std::string later_bytes = padded(later.bytes());
  RecordDecoder<Later> reads_earlier({earlier_bytes.data(), earlier.bytes().size()}, 1);
  RecordDecoder<Earlier> reads_later({later_bytes.data(), later.bytes().size()}, 2);
  for (const std::int64_t value : {5, -300}) {
    Earlier shorter;
    Later longer{{0}, 0};
    REQUIRE((reads_earlier.next(longer) && reads_later.next(shorter)));
    CHECK((shorter.first == value && longer.first == value && longer.added == 7));
  }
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
