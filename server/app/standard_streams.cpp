#include "server/app/standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/error.h"
#include "common/stdio_marker.h"
#include "server/app/console.h"

namespace rankscope::app {
namespace {

int copy_descriptor(int original) {
  const int copy = ::fcntl(original, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) fail_system("use", "standard input and output");
  return copy;
}

}  // namespace

StandardStreams::Borrowed::Borrowed(int original)
    : descriptor_(copy_descriptor(original)), flags_(::fcntl(original, F_GETFL)) {
  termios mode{};
  if (::tcgetattr(descriptor_, &mode) != 0) return;
  terminal_ = mode;
  ::cfmakeraw(&mode);
  ::tcsetattr(descriptor_, TCSANOW, &mode);
}

StandardStreams::Borrowed::~Borrowed() {
  if (terminal_) ::tcsetattr(descriptor_, TCSANOW, &*terminal_);
  ::fcntl(descriptor_, F_SETFL, flags_);
  ::close(descriptor_);
}

StandardStreams::StandardStreams() : input_(STDIN_FILENO), output_(STDOUT_FILENO) {
  say(kStdioMarker);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

int StandardStreams::open_input() const { return copy_descriptor(input_.descriptor()); }

int StandardStreams::open_output() const { return copy_descriptor(output_.descriptor()); }

}  // namespace rankscope::app
