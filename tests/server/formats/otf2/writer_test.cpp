#include "server/formats/otf2/writer.h"

#include <catch2/catch.hpp>
#include <cstdlib>

#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {

TEST_CASE("otf2-print finds no fault in an archive of several batches with every kind of definition") {
  const testing::ScratchFolder scratch;
  Catalogue catalogue = catalogue_of(300);
  catalogue.contexts = {{kMain}, {kA, 0}};
  catalogue.attributes = {{"size"}};
  catalogue.regions[kA].source_file = "a.c";
  ArchiveWriter writer(scratch.path() / "new");
  for (std::uint32_t rank = 1; rank < 299; ++rank) {
    writer.begin_location({rank});
    writer.sample(rank, 1);
  }
  const std::string anchor = writer.finish(catalogue);

  const auto errors = scratch.path() / "errors";
  const std::string command = "otf2-print -Werror --silent " + anchor + " >/dev/null 2>" + errors.string();
  CHECK(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor): our own command.
  CHECK(testing::contents_of(errors).empty());
}

TEST_CASE("an unfinished archive leaves nothing behind") {
  const testing::ScratchFolder scratch;
  {
    ArchiveWriter writer(scratch.path());
    writer.begin_location({});
    writer.enter(5, kMain);
    CHECK_THROWS_WITH(writer.leave(4, kMain), Catch::Contains("cannot write the OTF2 archive"));
  }
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE("an archive is never overwritten") {
  const testing::ScratchFolder scratch;
  write_rounds(scratch.path(), 1);
  CHECK_THROWS_WITH(ArchiveWriter(scratch.path()), Catch::Contains("exists already"));
}

}  // namespace rankscope::otf2
