#include "client/output/output.h"

#include <unistd.h>

#include <cerrno>

#include "client/lib/interrupt.h"
#include "client/lib/posix.h"
#include "client/lib/status_line.h"
#include "common/error.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kOutputChunk = 64 << 10;
constexpr std::size_t kMostHeldInMemory = 16 << 20;

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    throw_if_interrupted();
    const auto count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE) {
      throw OutputClosed{};
    } else if (should_try_again()) {
      wait_for_any({{descriptor, POLLOUT, 0}});
    } else {
      fail_system("write to", name);
    }
  }
}

}  // namespace

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= (holding_ ? kMostHeldInMemory : kOutputChunk)) drain();
}

void Output::drain() {
  if (holding_ && !held_) held_.reset(std::tmpfile());
  if (holding_ && !held_) fail_system("make", "a temporary file");
  write_all(holding_ ? fileno(held_.get()) : descriptor_, buffer_, holding_ ? "a temporary file" : name_);
  buffer_.clear();
}

void Output::flush() {
  holding_ = false;
  if (const auto held = std::move(held_)) {
    if (std::fseek(held.get(), 0, SEEK_SET) != 0) fail_system("read", "a temporary file");
    std::string chunk(kOutputChunk, '\0');
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), held.get())) {
      write_all(descriptor_, {chunk.data(), count}, name_);
    }
    if (std::ferror(held.get()) != 0) fail_system("read", "a temporary file");
  }
  drain();
}

void Output::hold() {
  flush();
  holding_ = true;
}

void Output::discard() {
  buffer_.clear();
  held_.reset();
}

unsigned Output::terminal_width() const { return client::terminal_width(descriptor_); }

}  // namespace rankscope::client
