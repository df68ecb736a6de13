#include "tests/server/formats/mpe/fixture.h"
#include "tests/support/encodings.h"

namespace rankscope::mpe {
namespace {

struct Log {
  std::string format;
  std::string bytes;
  std::size_t signature_bytes;  ///< Damage within them may hide the format.
};

const std::vector<Log>& exchange_logs() {
  static const std::vector<Log> logs = {{"slog1", writer::exchange_slog1().bytes(), 74},
                                        {"slog1", writer::exchange_slog1(7).bytes(100), 74},
                                        {"clog2", writer::exchange_clog2().bytes(), 8},
                                        {"slog2", writer::exchange_slog2().bytes(), 11},
                                        {"slog2", writer::exchange_slog2(5).bytes(), 11}};
  return logs;
}

TEST_CASE("every format gives the same run, compressed or not") {
  const Log log = GENERATE(from_range(exchange_logs()));
  const bool compressed = GENERATE(false, true);
  CAPTURE(log.format, compressed);
  const TraceDump dump = dump_of(compressed ? testing::gzipped(log.bytes) : log.bytes);
  CHECK(dump.format == log.format);
  CHECK(dump.warnings.empty());
  CHECK(slots_of(dump) == kExchangeSlots);
  CHECK(arrows_of(dump) == Lines{"0 1 6000 24000"});
  CHECK(dump.file_colors.at("main") == 0x0000ff);
  CHECK(dump.file_colors.at("send") == 0xadd8e6);
  CHECK(dump.file_colors.contains("receive") == (log.format == "slog2"));
  if (log.format != "slog1") CHECK(lines_of(dump.arrows, {"bytes", "tag"}) == Lines{"64 7"});
}

TEST_CASE("a folder may hold one log among other files") {
  const testing::ScratchFolder folder;
  folder.write("notes.txt", "a stray file");
  folder.write("first run", writer::exchange_clog2().bytes());
  CHECK(slots_of(testing::dump_trace({folder.path()})) == kExchangeSlots);
  folder.write("second run", writer::exchange_slog2().bytes());
  CHECK_THAT(testing::refusal_of({folder.path()}), Catch::Contains("open one of them"));
}

TEST_CASE("the first CLOG is named") {
  testing::ByteWriter log;
  for (int event = 0; event < 5; ++event) log.f64(0.25 * event).u32(1).u32(7).u32(event % 2).zeros(4 + 32);
  CHECK_THAT(refusal_for(log.bytes()), Catch::Contains("first CLOG") && Catch::Contains("clogTOslog2"));
}

TEST_CASE("a cut log gives its intact part with a warning, or a refusal") {
  const Log log = GENERATE(from_range(exchange_logs()));
  const testing::ScratchFolder folder;
  for (const std::size_t size : testing::spread_offsets(log.bytes.size(), 40)) {
    CAPTURE(log.format, size);
    const std::string path = folder.write("run.log", log.bytes.substr(0, size));
    const auto dump = testing::dump_unless_refused(path, path, size < log.signature_bytes);
    if (!dump) continue;
    CHECK((!dump->warnings.empty() || slots_of(*dump) == kExchangeSlots));
    CHECK(dump->slots.size() <= kExchangeSlots.size());
    CHECK(dump->span.end <= 40000);
  }
}

TEST_CASE("a flipped byte loses no record unnoticed") {
  const Log log = GENERATE(from_range(exchange_logs()));
  const testing::ScratchFolder folder;
  for (const std::size_t offset : testing::spread_offsets(log.bytes.size(), 70)) {
    CAPTURE(log.format, offset);
    const std::string path = folder.write("run.log", testing::flipped(log.bytes, offset));
    const auto dump = testing::dump_unless_refused(path, path, offset < log.signature_bytes);
    // An event whose definition is damaged is still there, as a marker. A state may become a sound arrow.
    if (!dump || !dump->warnings.empty() || !dump->markers.empty()) continue;
    CHECK(dump->slots.size() + dump->arrows.size() == kExchangeSlots.size() + 1);
  }
}

TEST_CASE("damaged compression is reported even if the log is whole") {
  const std::string packed = testing::gzipped(writer::exchange_slog2().bytes());
  const TraceDump dump = dump_of(packed.substr(0, packed.size() - 4));
  CHECK(slots_of(dump) == kExchangeSlots);
  CHECK(dump.warning_count("damaged_compression") == 1);
}

}  // namespace
}  // namespace rankscope::mpe
