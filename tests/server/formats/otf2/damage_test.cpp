#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "common/error.h"
#include "server/formats/otf2/survey.h"
#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {
namespace {

using Catch::Contains;

constexpr std::size_t kEventsPerRound = 8;  // Of rank 0.

/// An archive of `write_rounds`, one file of which is replaced again and again.
class DamagedArchive {
 public:
  DamagedArchive(int rounds, const char* file)
      : anchor_(write_rounds(scratch_.path(), rounds)),
        file_(scratch_.path() / file),
        intact_(testing::contents_of(file_)) {}

  const std::string& intact() const { return intact_; }
  const std::filesystem::path& file() const { return file_; }
  void replace(std::string_view bytes) const { scratch_.write(file_, bytes); }
  TraceDump dump() const { return testing::dump_trace({anchor_}); }

  /// Nothing if it is refused, which must name the file, and the place where that can be known.
  std::optional<TraceDump> dump_with(std::string_view bytes) const {
    replace(bytes);
    try {
      return dump();
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Contains(file_));
      CHECK_THAT(error.what(), Contains("at byte") || Contains("in definition") || Contains("cannot open") ||
                                   Contains("gives no clock rate"));
      CHECK(error.code() != ErrorCode::internal);
      return std::nullopt;
    }
  }

 private:
  testing::ScratchFolder scratch_;
  std::string anchor_;
  std::filesystem::path file_;
  std::string intact_;
};

Lines begins_on_track(const TraceDump& dump, const std::string& process) {
  testing::Records slots = dump.slots;
  std::erase_if(slots, [&](const testing::Record& slot) {
    return dump.tracks.at(slot.at("track").integer).at("process").text != process;
  });
  return lines_of(slots, {"function", "begin_ns"});
}

}  // namespace

TEST_CASE("every cut of an event file is noticed, and loses only the records that it touches") {
  const DamagedArchive archive(3, "traces/0.evt");
  std::uint64_t before = 0;
  for (std::size_t size = 0; size < archive.intact().size(); ++size) {
    CAPTURE(size);
    archive.replace(archive.intact().substr(0, size));
    const Survey found = survey(archive.file(), FileKind::events, OTF2_CHUNK_SIZE_MIN);
    REQUIRE(found.damage_at.value() <= size);
    REQUIRE(found.records - std::exchange(before, found.records) <= 1);
  }
  CHECK(before == 3 * kEventsPerRound);
}

TEST_CASE("a cut event file gives the calls before the cut, and spares the other locations") {
  const DamagedArchive archive(3, "traces/0.evt");
  const TraceDump whole = archive.dump();
  const Lines all = begins_on_track(whole, "0");
  Lines kept;
  for (std::size_t size = archive.intact().size() % 7; size <= archive.intact().size(); size += 7) {
    CAPTURE(size);
    const TraceDump dump = archive.dump_with(archive.intact().substr(0, size)).value();
    kept = begins_on_track(dump, "0");
    REQUIRE(kept.size() <= all.size());
    CHECK(std::equal(kept.begin(), kept.end(), all.begin()));
    CHECK(begins_on_track(dump, "1") == begins_on_track(whole, "1"));
    CHECK(dump.warning_count("damaged_events") == (size < archive.intact().size() ? 1 : 0));
  }
  CHECK(kept == all);
}

TEST_CASE("a cut after the first chunk, which libotf2 would read for ever, ends") {
  constexpr int kRounds = 3300;
  const DamagedArchive archive(kRounds, "traces/0.evt");
  REQUIRE(archive.intact().size() > OTF2_CHUNK_SIZE_MIN + 20'000);
  const std::size_t size = OTF2_CHUNK_SIZE_MIN + GENERATE(0, 9, 20'000);
  const TraceDump dump = archive.dump_with(archive.intact().substr(0, size)).value();
  CHECK(dump.arrows.size() == Approx(kRounds * size / archive.intact().size()).epsilon(0.01));
  CHECK_THAT(dump.warnings.at("damaged_events").message, Contains("0.evt is cut or damaged at byte 2"));
}

TEST_CASE("a block of zeros in an event file is damage, not the end of a chunk") {
  const DamagedArchive archive(3000, "traces/0.evt");
  std::string bytes = archive.intact();
  std::fill(bytes.begin() + 4096, bytes.begin() + OTF2_CHUNK_SIZE_MIN, '\0');
  archive.replace(bytes);
  CHECK(survey(archive.file(), FileKind::events, OTF2_CHUNK_SIZE_MIN).damage_at.value() ==
        Approx(4096).margin(20));
}

TEST_CASE("a timestamp that jumps ahead moves its own event only") {
  const DamagedArchive archive(2, "traces/0.evt");
  std::string bytes = archive.intact();
  bytes.at(bytes.find(std::string("\x05\x28\0\0\0\0\0\0\0", 9)) + 5) = 1;  // The enter at 40 ns.
  const TraceDump dump = archive.dump_with(bytes).value();
  CHECK(begins_on_track(dump, "0") == Lines{"a 0", "b 30", "a 100", "b 140"});
  CHECK(dump.span.end == 150);
  CHECK(dump.warning_count("time_out_of_order") == 2);
}

TEST_CASE("cut definitions are refused with the offset, or give what they still define") {
  const DamagedArchive archive(1, "traces.def");
  int served = 0;
  for (std::size_t size = 0; size < archive.intact().size(); size += 11) {
    CAPTURE(size);
    if (const auto dump = archive.dump_with(archive.intact().substr(0, size))) {
      ++served;
      CHECK(dump->warning_count("damaged_definitions") == 1);
      CHECK(begins_on_track(*dump, "0") == Lines{"a 0", "b 40"});
    } else {
      CHECK_THROWS_WITH(archive.dump(), Contains("traces.def is cut or damaged at byte"));
    }
  }
  CHECK(served > 5);
}

TEST_CASE("a location's missing or cut file is reported") {
  const auto [file, if_missing, if_cut] = GENERATE(table<const char*, const char*, const char*>(
      {{"traces/0.evt", "missing_events", "damaged_events"},
       {"traces/0.def", "missing_local_definitions", "damaged_local_definitions"}}));
  const DamagedArchive archive(1, file);
  CHECK(archive.dump_with(archive.intact().substr(0, 19)).value().warning_count(if_cut) == 1);
  std::filesystem::remove(archive.file());
  const TraceDump dump = archive.dump();
  CHECK_THAT(dump.warnings.at(if_missing).message, Contains(file));
  CHECK(begins_on_track(dump, "1") == Lines{"a 0", "b 40"});
}

TEST_CASE("a cut anchor is refused, unless only what nobody needs is lost") {
  const DamagedArchive archive(1, "traces.otf2");
  for (std::size_t size = 0; size < archive.intact().size(); size += 3) {
    CAPTURE(size);
    const auto dump = archive.dump_with(archive.intact().substr(0, size));
    CHECK((!dump || dump->slots.size() == 4));
  }
}

TEST_CASE("a changed byte gives a trace or a refusal, and spares the other locations") {
  const std::string file = GENERATE("traces.otf2", "traces.def", "traces/0.evt", "traces/0.def");
  const DamagedArchive archive(2, file.c_str());
  const Lines spared = begins_on_track(archive.dump(), "1");
  std::mt19937 random(1);
  for (std::size_t offset = 0; offset < archive.intact().size(); offset += 1 + archive.intact().size() / 40) {
    CAPTURE(file, offset);
    std::string bytes = archive.intact();
    bytes[offset] = static_cast<char>(bytes[offset] ^ (1 + random() % 255));
    const auto dump = archive.dump_with(bytes);
    if (file.starts_with("traces/")) CHECK(begins_on_track(dump.value(), "1") == spared);
  }
}

TEST_CASE("a clock rate of 0 is refused") {
  RawArchive archive;
  archive.location(0, 0);
  CHECK_THROWS_WITH(archive.dump(), Contains("no clock rate"));
}

}  // namespace rankscope::otf2
