#include "server/formats/hpctoolkit/xml_stream.h"
#include "tests/server/formats/hpctoolkit/fixture.h"

namespace rankscope::hpctoolkit {
namespace {

const std::string kFirstLooseFile = "my-app.x-000000-000-a8c01a67-100-0.hpctrace";

/// Each kind of file, with a form that has it.
const std::vector<std::pair<std::string, std::string>> kFilesToDamage = {{"v4", "meta.db"},
                                                                         {"v4", "trace.db"},
                                                                         {"v4", "profile.db"},
                                                                         {"interim", "trace.db"},
                                                                         {"interim", "profile.db"},
                                                                         {"merged", "experiment.mt"},
                                                                         {"merged", "experiment.xml"},
                                                                         {"loose", kFirstLooseFile}};

std::int64_t total_time(const TraceDump& dump) {
  std::int64_t total = 0;
  for (const testing::Record& row : dump.profile) total += row.at("exclusive_ns").integer;
  return total;
}

TEST_CASE("a cut file gives its intact part with a warning, or a refusal") {
  const auto [form, name] = GENERATE(from_range(kFilesToDamage));
  const writer::Files files = in_form(form, writer::hybrid_run());
  const Folder folder(files);
  for (const std::size_t size : testing::spread_offsets(files.at(name).size(), 24)) {
    CAPTURE(form, name, size);
    folder.write(name, files.at(name).substr(0, size));
    const auto dump = testing::dump_unless_refused(folder.path(), name);
    if (!dump) continue;
    // A loose file has no footer, so a cut between records cannot be told from a shorter run.
    const bool between_records = form == "loose" && size >= 32 && (size - 32) % 12 == 0;
    CHECK((!dump->warnings.empty() || between_records || times_of(*dump) == kHybridTimes));
    CHECK(total_time(*dump) <= 20000);
    CHECK(dump->span.length() <= 8000);
  }
}

TEST_CASE("a flipped byte neither loses a track unnoticed nor stretches the run") {
  const auto [form, name] = GENERATE(from_range(kFilesToDamage));
  const writer::Files files = in_form(form, writer::hybrid_run());
  const Folder folder(files);
  for (const std::size_t offset : testing::spread_offsets(files.at(name).size(), 40)) {
    CAPTURE(form, name, offset);
    folder.write(name, testing::flipped(files.at(name), offset));
    const auto dump = testing::dump_unless_refused(folder.path(), name);
    if (!dump) continue;
    CHECK((!dump->warnings.empty() || dump->tracks.size() == 4));
    CHECK(dump->span.length() < 21'000'000'000);
  }
}

TEST_CASE("an absurd first or last time costs only its sample") {
  const std::string form = GENERATE("v4", "merged");
  const std::int64_t error = GENERATE(-(1LL << 60), -(1LL << 40), 1LL << 40);
  CAPTURE(form, error);
  writer::Run run{writer::hybrid_run().paths, {{0, 0, {{0, 5}, {1000, 5}, {3000, 5}, {7000, 5}}}}, 7000};
  const bool first = GENERATE(true, false);
  (first ? run.threads[0].samples.front() : run.threads[0].samples.back()).ns += error;
  const TraceDump dump = Folder(in_form(form, run)).dump();
  CHECK(dump.span == Interval{0, first ? 6000 : 3000});
  CHECK(dump.warnings.size() == 1);
}

TEST_CASE("a wrong range in the header drops no sample") {
  constexpr std::int64_t kHour = 3'600'000'000'000;
  const std::int64_t stated_end = GENERATE_COPY(as<std::int64_t>(), 0, -kHour, 1LL << 62);
  const writer::Run run{
      writer::hybrid_run().paths, {{0, 0, {{0, 5}, {kHour, 5}, {2 * kHour, 5}}}}, stated_end};
  const TraceDump dump = Folder(writer::v4(run)).dump();
  CHECK(dump.span == Interval{0, 2 * kHour});
  CHECK(dump.warnings.empty());
}

TEST_CASE("the tracks of a merged file are found without its table") {
  writer::Files files = writer::merged(writer::hybrid_run());
  const std::size_t count_or_offset = GENERATE(4, 7, 32, 39, 87);
  files["experiment.mt"] = testing::flipped(files["experiment.mt"], count_or_offset);
  const TraceDump dump = Folder(files).dump();
  CHECK(times_of(dump) == kHybridTimes);
  CHECK(dump.warning_count("damaged_table") == 1);
}

TEST_CASE("a lowered count of tracks is noticed") {
  writer::Files files = writer::v4(writer::hybrid_run());
  files["trace.db"][0x28] = 4;
  CHECK(Folder(files).dump().warning_count("damaged_table") == 1);
}

TEST_CASE("without profile.db only the names of tracks are lost") {
  writer::Files files = writer::v4(writer::hybrid_run());
  files.erase("profile.db");
  const TraceDump dump = Folder(files).dump();
  CHECK(times_of(dump) == kHybridTimes);
  CHECK(dump.warning_count("unnamed_track") == 1);
}

TEST_CASE("a cycle in the tree ends with a warning") {
  writer::Files files = writer::v4({{{5, {"<program root>"}}}, {{0, 0, {{0, 5}, {10, 5}}}}});
  std::string& meta = files["meta.db"];
  const std::string children = meta.substr(meta.size() - 8 - 32, 16);
  std::size_t only_child = 0;
  for (int byte = 1; byte >= 0; --byte)
    only_child = only_child << 8 | static_cast<std::uint8_t>(children[8 + byte]);
  meta.replace(only_child, 16, children);
  const TraceDump dump = Folder(files).dump();
  CHECK(times_of(dump) == Lines{"<program root> 10 10"});
  CHECK_THAT(dump.warnings.at("damaged_tree").message, Catch::Contains("two parents"));
}

TEST_CASE("XML may neither nest without bound nor declare entities") {
  const Folder folder(writer::merged(writer::hybrid_run()));
  std::string nested = "<HPCToolkitExperiment>";
  for (std::size_t depth = 0; depth < kDeepestXmlNesting; ++depth) nested += "<L>";
  folder.write("experiment.xml", nested);
  CHECK_THAT(folder.refusal(), Catch::Contains("nest more than"));

  folder.write("experiment.xml", R"(<!DOCTYPE a [<!ENTITY b "b"><!ENTITY c "&b;&b;">]><a n="&c;"/>)");
  CHECK_THAT(folder.refusal(), Catch::Contains("declares an entity"));
}

}  // namespace
}  // namespace rankscope::hpctoolkit
