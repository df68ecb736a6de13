#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace rankscope::client {

/// Unwinds the program when nobody reads its output any more, as under `| head`. It is no failure.
struct OutputClosed {};

/// Buffered writing to a descriptor that it does not own. Nothing is flushed by itself at the end.
class Output {
 public:
  /// `name` is for errors.
  Output(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

  void write(std::string_view text);
  void flush();

  /// Keeps what is written from now until `flush` back, so that `discard` can undo it. Much goes to a file.
  void hold();
  void discard();

  /// In characters; 0 if this is no terminal.
  unsigned terminal_width() const;

 private:
  void drain();

  int descriptor_;
  std::string name_;
  std::string buffer_;
  bool holding_ = false;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> held_{nullptr, std::fclose};
};

}  // namespace rankscope::client
