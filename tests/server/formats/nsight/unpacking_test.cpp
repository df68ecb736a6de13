#include <catch2/catch.hpp>

#include "tests/server/formats/database/database_writer.h"
#include "tests/server/formats/nsight/exports.h"
#include "tests/server/formats/nsight/stand_in.h"
#include "tests/serving/early_preview.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/encodings.h"

namespace rankscope::nsight::writer {
namespace {

constexpr int kCalls = 12'000;

std::string long_export() {
  return database::bytes_of(
      kTables + database::with_numbers(kCalls) +
      fmt::format("INSERT INTO OSRT_API SELECT 10 * i, 10 * i + 5, {} + i % 3, 4 FROM numbers",
                  global_id(50)));
}

std::ptrdiff_t exports_by(const StandInNsys& nsys) {
  const std::string calls = nsys.calls();
  std::ptrdiff_t count = 0;
  for (std::size_t at = 0; (at = calls.find("--output=", at + 1)) != std::string::npos;) ++count;
  return count;
}

std::uint64_t steps_in_preview(const std::string& folder) {
  const auto preview = testing::early_preview(folder);
  return preview ? preview->manifest().counts.steps : 0;
}

TEST_CASE("a large report is exported once, for all threads and for its preview") {
  const testing::ScratchFolder folder;
  const testing::ScratchFolder cache;
  const std::string report = folder.write("run.nsys-rep", kReportLine + long_export());
  const StandInNsys nsys(kExportScript);
  testing::LocalServer alone({report});
  const testing::TraceDump whole = testing::dump_trace(alone);
  CHECK(whole.slot_count == kCalls);
  const testing::ServerSetup divided{
      .ranks = 2, .threads = 2, .options = {.cache_dir = cache.path(), .stripe_bytes = 8000}};
  CHECK(difference(whole, dump_trace({report}, divided)).empty());
  CHECK(exports_by(nsys) == 2);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path()))
    CHECK_FALSE((entry.is_regular_file() && testing::contents_of(entry.path()).starts_with("SQLite")));

  const std::uint64_t steps = steps_in_preview(folder.path());
  CHECK((steps > 0 && steps < kCalls));
  CHECK(exports_by(nsys) == 3);
}

TEST_CASE("the preview of many reports exports only one") {
  constexpr int kReports = 5;
  const testing::ScratchFolder folder;
  const std::string bytes = kReportLine + long_export();
  for (int rank = 0; rank < kReports; ++rank)
    folder.write(fmt::format("rank{}.nsys-rep", rank), bytes + std::string(rank, '\0'));
  const StandInNsys nsys(kExportScript);
  const std::uint64_t steps = steps_in_preview(folder.path());
  CHECK((steps > 0 && steps < kCalls));
  CHECK(exports_by(nsys) == kReports + 1);
}

TEST_CASE("a compressed export that is cut gives the same events and warnings to any number of threads") {
  const testing::ScratchFolder folder;
  const std::string packed = testing::gzipped(long_export());
  const std::string path = folder.write("run.sqlite.gz", packed.substr(0, packed.size() * 9 / 10));
  testing::LocalServer alone({path});
  const testing::TraceDump whole = testing::dump_trace(alone);
  CHECK_FALSE(whole.warnings.empty());
  CHECK(difference(whole, testing::dump_trace({path}, {.ranks = 3, .options = {.stripe_bytes = 1000}}))
            .empty());
}

}  // namespace
}  // namespace rankscope::nsight::writer
