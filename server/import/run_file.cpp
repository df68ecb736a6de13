#include "server/import/run_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include <cerrno>
#include <cstdlib>

#include "common/error.h"
#include "server/store/checked_file.h"

namespace rankscope {

RunFile::RunFile(std::string folder)
    : path_(std::move(folder) + "/run-XXXXXX"), descriptor_(mkostemp(path_.data(), O_CLOEXEC)) {
  if (descriptor_ < 0) fail_system("create", path_);
  unlink(path_.c_str());
}

RunFile::~RunFile() { close(descriptor_); }

void RunFile::append(std::string_view bytes) {
  write_fully(descriptor_, std::exchange(size_, size_ + bytes.size()), bytes, path_);
}

void RunFile::read(std::uint64_t offset, void* to, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    errno = EIO;  // What an early end means.
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(to) + done, size - done, static_cast<off_t>(offset + done));
    if (count <= 0 && errno != EINTR) fail_system("read", path_);
    if (count > 0) done += count;
  }
}

}  // namespace rankscope
