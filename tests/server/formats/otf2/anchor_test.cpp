#include "server/formats/otf2/anchor.h"

#include <catch2/catch.hpp>

#include "server/formats/otf2/reader.h"
#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {

using Catch::Contains;

TEST_CASE("an archive is found by its anchor, its folder or its other files") {
  const testing::ScratchFolder scratch;
  const std::string anchor = write_rounds(scratch.path(), 1);
  for (const char* name :
       {"", "traces.otf2", "traces", "traces/", "traces.def", "traces/0.evt", "traces/1.def"}) {
    CAPTURE(name);
    CHECK(find_anchor({scratch.path() / name}).value().path == anchor);
  }
  CHECK(find_anchor({scratch.path() / "traces", scratch.path() / "traces.def", anchor}).value().path ==
        anchor);
}

TEST_CASE("other files are not taken for OTF2, whatever their name") {
  const testing::ScratchFolder scratch;
  CHECK_FALSE(find_anchor({scratch.write("a.otf2", R"({"traceEvents": []})")}));
  CHECK_FALSE(find_anchor({scratch.write("b.json", "[]")}));
  CHECK_FALSE(find_anchor({scratch.path()}));
}

TEST_CASE("an archive that cannot be used is refused with the cause") {
  const testing::ScratchFolder scratch;
  const std::filesystem::path anchor = write_rounds(scratch.path(), 1);
  std::string bytes = testing::contents_of(anchor);
  const auto refusal = [&] { open({scratch.path()}, {})->part_sizes(); };

  SECTION("two in a folder") {
    scratch.write("other.otf2", bytes);
    CHECK_THROWS_WITH(refusal(), Contains("holds 2 OTF2 archives"));
    CHECK_THROWS_WITH(find_anchor({anchor, scratch.path() / "other.otf2"}), Contains("cannot be joined"));
  }
  SECTION("a renamed anchor") {
    CHECK_THROWS_WITH(find_anchor({scratch.write("anchor.bin", bytes)}), Contains("give it back its name"));
  }
  SECTION("no anchor") {
    std::filesystem::remove(anchor);
    CHECK_THROWS_WITH(find_anchor({scratch.path() / "traces"}), Contains("traces.otf2 is missing"));
    CHECK_THROWS_WITH(refusal(), Contains("traces.otf2 is missing"));
  }
  SECTION("no definitions") {
    std::filesystem::remove(scratch.path() / "traces.def");
    CHECK_THROWS_WITH(refusal(), Contains("traces.def"));
  }
  SECTION("no events") {
    std::filesystem::remove_all(scratch.path() / "traces");
    CHECK_THROWS_WITH(refusal(), Contains("event files") && Contains("missing"));
  }
  SECTION("a substrate without files") {
    bytes[28] = OTF2_SUBSTRATE_NONE;
    scratch.write("traces.otf2", bytes);
    CHECK_THROWS_WITH(refusal(), Contains("substrate NONE"));
  }
  SECTION("the SION substrate, which Debian's library lacks") {
    bytes[28] = OTF2_SUBSTRATE_SION;
    scratch.write("traces.otf2", bytes);
    CHECK_THROWS_WITH(refusal(), Contains("SION substrate"));
  }
}

TEST_CASE("the source files are all those of the archive") {
  const testing::ScratchFolder scratch;
  std::vector<std::string> names;
  for (const std::string& file : open({write_rounds(scratch.path(), 1)}, {})->source_files()) {
    names.push_back(std::filesystem::relative(file, scratch.path()));
  }
  CHECK(names == std::vector<std::string>{"traces.otf2", "traces.def", "traces/0.def", "traces/0.evt",
                                          "traces/1.def", "traces/1.evt"});
}

}  // namespace rankscope::otf2
