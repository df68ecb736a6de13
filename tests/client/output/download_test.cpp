#include "client/output/download.h"

#include <catch2/catch.hpp>

#include "common/error.h"
#include "tests/support/scratch.h"

namespace rankscope::client {
namespace {

Destination export_at(const std::filesystem::path& path, bool is_folder) {
  return {path, {.name = "export", .is_folder = is_folder}};
}

TEST_CASE("a download appears only when it is published") {
  const testing::ScratchFolder folder;
  Download download(export_at(folder.path() / "out/", true));
  download.add("a/b", "one ");
  download.add("a/b", "two");
  download.add("empty", "");
  CHECK_FALSE(exists(folder.path() / "out"));
  download.publish();
  CHECK(testing::contents_of(folder.path() / "out/a/b") == "one two");
  CHECK(exists(folder.path() / "out/empty"));
}

TEST_CASE("a path that leaves the download or comes twice is refused, and nothing is left") {
  const testing::ScratchFolder folder;
  const std::string path = GENERATE_REF(as<std::string>(), "../x", "a/../../../x",
                                        (folder.path() / "x").string(), "", ".", "first");
  {
    Download download(export_at(folder.path() / "out", true));
    download.add("first", "1");
    download.add("second", "2");
    CHECK_THROWS_AS(download.add(path, "3"), Error);
  }
  CHECK(is_empty(folder.path()));
}

TEST_CASE("a download replaces nothing, not even what appeared meanwhile") {
  const testing::ScratchFolder folder;
  const bool is_folder = GENERATE(false, true);
  Download download(export_at(folder.path() / "out", is_folder));
  download.add(is_folder ? "file" : "", "new");
  const auto theirs = folder.write(is_folder ? "out/file" : "out", "old");
  CHECK_THROWS_WITH(download.publish(), Catch::Contains("already exists"));
  CHECK_THROWS_WITH(Download(export_at(folder.path() / "out", is_folder)), Catch::Contains("already exists"));
  CHECK(testing::contents_of(theirs) == "old");
}

}  // namespace
}  // namespace rankscope::client
