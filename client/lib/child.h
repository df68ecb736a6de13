#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "client/lib/interrupt.h"
#include "client/lib/posix.h"
#include "common/error.h"
#include "common/words.h"

namespace rankscope::client {

struct Program {
  Words words;     // The first is looked for on PATH.
  Words defaults;  // NAME=VALUE, for variables that the user has not set.
  /// Keeps it in our process group, where it can ask for a password and gets the user's Ctrl-C.
  bool uses_terminal = false;
  /// Called on another thread with each line of its stderr that is not the failure of one of our programs.
  std::function<void(const std::string&)> on_remark;
};

/// A running program, with pipes to it. It is expected to end when its stdin closes, and is not left behind.
class Child {
 public:
  explicit Child(Program program);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Our ends of its stdin and stdout. They do not block.
  int input() const { return input_.get(); }
  int output() const { return output_.get(); }

  /// Its exit status as a shell gives it, or nothing if it is still running after `patience`.
  std::optional<int> wait(Clock::duration patience = {});
  /// Closes its stdin and waits. After `patience` it gets SIGTERM, and later SIGKILL. Returns its status.
  int end(Clock::duration patience);
  /// Why it ended: the sentence of one of our programs if there was one. Call `end` first.
  Error failure() const;
  bool gave_a_reason() const { return !sentence_.empty(); }

 private:
  void read_errors();
  void note_error_line(const std::string& line);
  /// So that it is not stuck writing when it should end. Returns whether there was any.
  bool drop_output() const;
  void send_signal(int signal) const;

  Program program_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
  Bell ended_;
  std::string sentence_;  // This and the next belong to `reader_` until it is joined.
  std::string last_remark_;
  std::thread reader_;
};

/// Starts a program that may outlive us, with no input or output but what is given. Returns false if there
/// is no such program.
bool start_detached(const Words& words, std::optional<int> input = {}, std::optional<int> output = {});

/// The path of one of our programs: beside the running one, or else on PATH. Throws if it is at neither.
std::string find_own_program(const std::string& name);

}  // namespace rankscope::client
