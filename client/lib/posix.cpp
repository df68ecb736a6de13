#include "client/lib/posix.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "common/error.h"

namespace rankscope::client {

Descriptor::~Descriptor() {
  const int cause = errno;
  if (number_ >= 0) ::close(number_);
  errno = cause;
}

void Descriptor::make_nonblocking() const { fcntl(number_, F_SETFL, fcntl(number_, F_GETFL) | O_NONBLOCK); }

void Descriptor::close_on_exec() const { fcntl(number_, F_SETFD, FD_CLOEXEC); }

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) fail_system("make", "a pipe");
  read = Descriptor(ends[0]);
  write = Descriptor(ends[1]);
  read.close_on_exec();
  write.close_on_exec();
}

Bell::Bell() {
  pipe_.read.make_nonblocking();
  pipe_.write.make_nonblocking();
}

void Bell::ring() const {
  [[maybe_unused]] const auto written = ::write(pipe_.write.get(), "!", 1);  // A full pipe rings too.
}

void Bell::reset() const {
  std::array<char, 256> rings{};
  while (::read(descriptor(), rings.data(), rings.size()) > 0) continue;
}

PrivateFolder::PrivateFolder() {
  const std::string chosen = environment("TMPDIR");
  for (const std::string& parent : {chosen, std::string("/tmp")}) {
    std::string name = parent + "/rankscope-XXXXXX";
    if (parent.empty() || mkdtemp(name.data()) == nullptr) continue;
    path_ = std::filesystem::absolute(name);
    return;
  }
  fail_system("make a folder in", "$TMPDIR or /tmp");
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool should_try_again() { return errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR; }

}  // namespace rankscope::client
