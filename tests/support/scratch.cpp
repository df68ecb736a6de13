#include "tests/support/scratch.h"

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "common/error.h"

namespace rankscope::testing {

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "rankscope-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail_system("make", pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name,
                                           std::string_view content) const {
  auto file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string contents_of(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) fail_system("read", file.string());
  return {std::istreambuf_iterator<char>(in), {}};
}

}  // namespace rankscope::testing
