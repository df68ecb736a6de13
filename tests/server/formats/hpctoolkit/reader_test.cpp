#include <sys/resource.h>

#include "tests/server/formats/hpctoolkit/fixture.h"

namespace rankscope::hpctoolkit {
namespace {

using Catch::Contains;
using writer::hybrid_run;

TEST_CASE("every form gives the same tracks and times") {
  const std::string form = GENERATE("v4", "interim", "merged", "loose");
  CAPTURE(form);
  const TraceDump dump = Folder(in_form(form, hybrid_run())).dump();
  CHECK(dump.format == "hpctoolkit");
  CHECK(dump.warnings.empty());
  CHECK_FALSE(dump.slot_count);
  CHECK(dump.span == Interval{0, 8000});
  CHECK(times_of(dump) == kHybridTimes);
  CHECK(lines_of(dump.tracks, {"process", "kind"}) == Lines{"0 main", "0 thread", "0 gpu", "1 main"});
  CHECK(dump.tracks.at(1).at("thread").text == "1");
  CHECK((dump.tracks.at(0).at("host").text == "a8c01a67") == (form != "merged"));
}

TEST_CASE("older and rarer layouts of records are read") {
  const auto vintage = GENERATE(writer::Vintage{true, true}, writer::Vintage{true, false, 2},
                                writer::Vintage{false, false, 1}, writer::Vintage{false, false, 6});
  const auto write = GENERATE(&writer::merged, &writer::loose);
  const TraceDump dump = Folder(write(hybrid_run(), vintage)).dump();
  CHECK(dump.warnings.empty());
  CHECK(times_of(dump) == kHybridTimes);
  CHECK(lines_of(dump.tracks, {"process", "thread"}) == Lines{"0 0", "0 1", "0 500", "1 0"});
}

TEST_CASE("any main file names its database, and so do all of them") {
  const writer::Files files = in_form(GENERATE("v4", "merged", "loose"), hybrid_run());
  const Folder folder(files);
  std::vector<std::string> all = {folder.write("notes.txt", "a stray file")};
  for (const auto& [name, bytes] : files) {
    all.push_back(folder.path() / name);
    CHECK(times_of(testing::dump_trace({all.back()})) == kHybridTimes);
  }
  CHECK(times_of(testing::dump_trace(all)) == kHybridTimes);
}

TEST_CASE("processes without MPI stay apart") {
  writer::Run run = hybrid_run();
  run.threads = {{{}, 0, {{0, 5}, {1000, 5}}, 100}, {{}, 0, {{0, 5}, {3000, 5}}, 99}};
  CHECK(lines_of(Folder(writer::loose(run)).dump().tracks, {"process", "pid", "rank"}) ==
        Lines{"0 99 null", "1 100 null"});
  CHECK(Folder(writer::v4(run)).dump().tracks.size() == 2);
}

TEST_CASE("inlined procedures without a name of their own") {
  const writer::Run run{{{1, {"main", "[I] ", "[I] <inline>", "[I] [I] f", "caf\xe9"}}},
                        {{0, 0, {{0, 1}, {10, 1}}}}};
  CHECK(lines_of(Folder(writer::loose(run)).dump().slots, {"depth", "function"}) ==
        Lines{"0 main", "1 [I] inlined from solver.c: 12", "2 [I] f", "3 café"});
}

TEST_CASE("more loose files than descriptors") {
  writer::Run run = hybrid_run();
  run.threads.clear();
  const std::uint32_t count = GENERATE(300, 1500);
  for (std::uint32_t rank = 0; rank < count; ++rank) run.threads.push_back({rank, 0, {{0, 5}, {10, 5}}});
  const Folder folder(writer::loose(run));

  rlimit limit{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  const rlimit lowered{256, limit.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &lowered) == 0);
  TraceDump dump;
  CHECK_NOTHROW(dump = folder.dump());
  setrlimit(RLIMIT_NOFILE, &limit);
  CHECK(dump.tracks.size() == count);
  CHECK(times_of(dump).at(0) == fmt::format("<program root> {} 0", 10 * count));
}

TEST_CASE("an interrupted merge gives way to the loose files") {
  const Folder folder(writer::loose(hybrid_run()));
  folder.write("experiment.mt", writer::merged(hybrid_run()).at("experiment.mt").substr(0, 150));
  CHECK(times_of(folder.dump()) == kHybridTimes);
}

TEST_CASE("a database without samples opens, and says so") {
  const TraceDump dump = Folder(in_form(GENERATE("v4", "merged"), {hybrid_run().paths, {{0, 0, {}}}})).dump();
  CHECK(dump.tracks.empty());
  CHECK(dump.warning_count("no_samples") == 1);
}

TEST_CASE("folders that cannot be shown say what to do") {
  const auto without = [](writer::Files files, const std::string& name) {
    files.erase(name);
    return Folder(files).refusal();
  };
  CHECK_THAT(without(writer::v4(hybrid_run()), "trace.db"), Contains("hpcrun -t"));
  CHECK_THAT(without(writer::merged(hybrid_run()), "experiment.mt"), Contains("hpcrun -t"));
  CHECK_THAT(without(writer::v4(hybrid_run()), "meta.db"), Contains("lacks its meta.db"));
  CHECK_THAT(without(writer::loose(hybrid_run()), "experiment.xml"), Contains("run hpcprof"));
  CHECK_THAT(Folder(writer::Files{{"app-000000-000-1-2-0.hpcrun", ""}}).refusal(), Contains("run hpcprof"));

  const Folder first(writer::v4(hybrid_run()));
  const Folder second(writer::v4(hybrid_run()));
  CHECK_THAT(testing::refusal_of({first.path(), second.path()}), Contains("one at a time"));
}

TEST_CASE("the pre-release version 4 is named") {
  writer::Files files = writer::v4(hybrid_run());
  std::string& meta = files["meta.db"];
  const std::size_t context_section = meta.size() - 8 - 32 * hybrid_run().paths.size() - 16;
  meta.replace(context_section, 2, std::string("\x40\0", 2));  // A size, where a pointer should be.
  CHECK_THAT(Folder(files).refusal(), Contains("pre-release"));
}

}  // namespace
}  // namespace rankscope::hpctoolkit
