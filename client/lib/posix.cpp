#include "client/lib/posix.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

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

bool should_try_again() { return errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR; }

}  // namespace rankscope::client
