#pragma once

#include <termios.h>

#include <optional>

namespace rankscope::app {

/// Takes standard input and output for the protocol, and gives them back as they were when it is destroyed.
/// Meanwhile a terminal changes no byte, and whatever else is printed goes to standard error.
class StandardStreams {
 public:
  /// Writes the line after which the protocol begins.
  StandardStreams();

  /// Each returns a new descriptor.
  int open_input() const;
  int open_output() const;

 private:
  /// A copy of a descriptor, in raw mode.
  class Borrowed {
   public:
    explicit Borrowed(int original);
    ~Borrowed();
    Borrowed(const Borrowed&) = delete;
    Borrowed& operator=(const Borrowed&) = delete;

    int descriptor() const { return descriptor_; }

   private:
    int descriptor_;
    int flags_;
    std::optional<termios> terminal_;
  };

  Borrowed input_;
  Borrowed output_;
};

}  // namespace rankscope::app
