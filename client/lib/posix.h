#pragma once

#include <string_view>
#include <utility>

namespace rankscope::client {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  /// The caller must close it.
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }
  void make_nonblocking() const;
  void close_on_exec() const;

 private:
  int number_ = -1;
};

/// Neither end is inherited by other programs.
struct Pipe {
  Pipe();
  Descriptor read;
  Descriptor write;
};

/// Lets one thread end another's `poll`. Thread-safe; `ring` is also safe in a signal handler.
class Bell {
 public:
  Bell();
  void ring() const;
  void reset() const;
  /// Readable from `ring` until `reset`.
  int descriptor() const { return pipe_.read.get(); }

 private:
  Pipe pipe_;
};

/// Whether the call that just failed only has to be made again.
bool should_try_again();

}  // namespace rankscope::client
