#include "client/lib/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

extern char** environ;  // Not every system's headers declare it.

#include "common/system.h"

namespace rankscope::client {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLongestErrorLine = 4096;

std::vector<char*> with_defaults(const Words& defaults) {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  for (const std::string& setting : defaults) {
    const std::string name = setting.substr(0, setting.find('='));
    if (std::getenv(name.c_str()) == nullptr) variables.push_back(const_cast<char*>(setting.c_str()));
  }
  variables.push_back(nullptr);
  return variables;
}

/// `streams` become its stdin, stdout and stderr. Returns -1 and sets errno on failure.
pid_t spawn(const Program& program, std::array<int, 3> streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams[i], i);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  sigset_t blocked;  // None, though a server blocks those that end it.
  sigemptyset(&blocked);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                            (program.uses_terminal ? 0 : POSIX_SPAWN_SETPGROUP));

  std::vector<char*> arguments;
  arguments.reserve(program.words.size() + 1);
  for (const std::string& word : program.words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(),
                                 with_defaults(program.defaults).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? pid : -1;
}

std::filesystem::path running_program() {
  std::error_code ignored;
#ifdef __APPLE__
  std::array<char, 4096> path{};
  std::uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data(), ignored);
#else
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
#endif
}

}  // namespace

Child::Child(Program program) : program_(std::move(program)) {
  Pipe in;
  Pipe out;
  Pipe errors;
  pid_ = spawn(program_, {in.read.get(), out.write.get(), errors.write.get()});
  if (pid_ < 0 && errno == ENOENT) {
    fail(ErrorCode::not_found, "cannot find the program {}; install it or add it to PATH", program_.words[0]);
  }
  if (pid_ < 0) fail_system("run", program_.words[0]);
  input_ = std::move(in.write);
  output_ = std::move(out.read);
  errors_ = std::move(errors.read);
  for (const Descriptor* end : {&input_, &output_, &errors_}) end->make_nonblocking();
  reader_ = std::thread([this] { read_errors(); });
}

Child::~Child() { end(5s); }

std::optional<int> Child::wait(Clock::duration patience) {
  const auto deadline = Clock::now() + patience;
  for (auto pause = 200us; !status_; pause = std::min(pause * 2, 2000us)) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (Clock::now() < deadline) {
      if (input_ || !drop_output()) std::this_thread::sleep_for(pause);
    } else {
      break;
    }
  }
  return status_;
}

int Child::end(Clock::duration patience) {
  input_ = {};
  if (!wait(patience)) send_signal(SIGTERM);
  if (!wait(5s)) send_signal(SIGKILL);
  wait(5s);
  ended_.ring();  // A program that it started, such as a shared ssh connection, may keep stderr open.
  if (reader_.joinable()) reader_.join();
  return status_.value_or(128 + SIGKILL);
}

bool Child::drop_output() const {
  std::array<char, 64 << 10> unwanted;
  return read(output_.get(), unwanted.data(), unwanted.size()) > 0;
}

void Child::send_signal(int signal) const { kill(program_.uses_terminal ? pid_ : -pid_, signal); }

Error Child::failure() const {
  const int status = status_.value_or(0);
  if (gave_a_reason()) return {status == 2 ? ErrorCode::bad_request : ErrorCode::unavailable, sentence_};
  const std::string name = std::filesystem::path(program_.words[0]).filename();
  const bool signalled = status > 128 && status < 128 + NSIG;
  const std::string how = signalled ? fmt::format("was ended by a signal ({})", strsignal(status - 128))
                                    : fmt::format("ended with status {}", status);
  const std::string hint = status == 128 + SIGKILL ? "; it may have run out of memory or time" : "";
  return {ErrorCode::unavailable,
          fmt::format("{} {}{}", name, how, last_remark_.empty() ? hint : ": " + last_remark_)};
}

void Child::read_errors() {
  std::string line;
  std::array<char, 4096> buffer{};
  for (bool open = true; open;) {
    std::array<pollfd, 2> events{{{errors_.get(), POLLIN, 0}, {ended_.descriptor(), POLLIN, 0}}};
    poll(events.data(), events.size(), -1);
    const auto count = read(errors_.get(), buffer.data(), buffer.size());
    open = count > 0 || (count < 0 && should_try_again() && events[1].revents == 0);
    for (ssize_t i = 0; i < count; ++i) {
      if (buffer[i] == '\n') {
        note_error_line(std::exchange(line, {}));
      } else if (buffer[i] != '\r' && line.size() < kLongestErrorLine) {
        line += buffer[i];
      }
    }
  }
  note_error_line(line);
}

void Child::note_error_line(const std::string& line) {
  for (const std::string_view prefix : {"rankscope: ", "rankscope-server: "}) {
    if (!line.starts_with(prefix) || line.ends_with(": Command not found.")) continue;  // As csh says it.
    if (line.starts_with("rankscope: warning: ")) return;  // It is no reason for a failure.
    if (sentence_.empty()) sentence_ = line.substr(prefix.size());
    return;
  }
  if (line.find_first_not_of("-= \t") == std::string::npos) return;
  if (program_.on_remark) return program_.on_remark(line);
  last_remark_ = line;
}

bool start_detached(const Words& words, std::optional<int> input, std::optional<int> output) {
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  return spawn({.words = words},
               {input.value_or(nothing.get()), output.value_or(nothing.get()), nothing.get()}) > 0;
}

std::string find_own_program(const std::string& name) {
  const std::filesystem::path own_folder = running_program().parent_path();
  std::istringstream folders(own_folder.string() + ":" + environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto path = std::filesystem::path(folder) / name;
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  fail(ErrorCode::not_found,
       "cannot find {} in {} or on PATH; install it, or name a trace on another machine as HOST:PATH", name,
       own_folder.string());
}

}  // namespace rankscope::client
