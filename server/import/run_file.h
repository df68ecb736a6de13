#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope {

/// How much memory a sorter may take, and where the rest goes.
struct SortSpace {
  std::string folder;
  std::uint64_t bytes = 0;

  SortSpace share(std::uint64_t parts) const { return {folder, bytes / parts}; }
};

/// A file without a name, so that it vanishes however the process ends.
class RunFile {
 public:
  explicit RunFile(std::string folder);
  ~RunFile();
  RunFile(const RunFile&) = delete;
  RunFile& operator=(const RunFile&) = delete;

  void append(std::string_view bytes);
  void read(std::uint64_t offset, void* to, std::size_t size) const;

 private:
  std::string path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace rankscope
