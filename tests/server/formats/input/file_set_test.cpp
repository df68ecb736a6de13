#include "server/formats/input/file_set.h"

#include <catch2/catch.hpp>

#include "server/formats/input/candidates.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope {
namespace {

using Paths = std::vector<std::string>;

TEST_CASE("candidates come once each, in natural order, without clutter") {
  const testing::ScratchFolder folder;
  const std::string root = folder.path();
  for (const char* name :
       {"r10", "r2", ".hidden", "r2~", "r2.rankscope/data", ".rankscope-cache/x", "below/r1"}) {
    folder.write(name, "");
  }
  std::filesystem::create_symlink("r2", root + "/same as r2");
  std::filesystem::create_symlink("nothing", root + "/dangling");
  const auto listed = [](const Paths& paths, int depth) {
    Paths found;
    for (const Candidate& file : candidate_files(paths, depth)) found.push_back(file.path);
    return found;
  };
  CHECK(listed({root}, 0) == Paths{root + "/r2", root + "/r10"});
  CHECK(listed({root}, 1) == Paths{root + "/below/r1", root + "/r2", root + "/r10"});
  CHECK(listed({root + "/r10", root + "/.hidden", root + "/r10", root + "/r2.rankscope"}, 0) ==
        Paths{root + "/.hidden", root + "/r10"});
}

TEST_CASE("copies and unfinished files are skipped only beside another trace") {
  const testing::ScratchFolder folder;
  const std::string plain = folder.write("a.json", "trace");
  const std::string copy = folder.write("a.json.gz", testing::gzipped("trace"));
  const std::string unfinished = folder.write("b.json.tmp", "trace");
  folder.write("notes", "words");
  const auto is_trace = [](InputStream& input, bool) { return input.peek(5) == "trace"; };
  const FileSet files = select_files({folder.path()}, is_trace);
  CHECK(files.traces == Paths{plain});
  CHECK(files.sizes == std::vector<std::uint64_t>{5});
  CHECK(files.skipped.size() == 3);
  CHECK(select_files({copy}, is_trace).traces == Paths{copy});
  CHECK(select_files({unfinished}, is_trace).traces == Paths{unfinished});
}

}  // namespace
}  // namespace rankscope
