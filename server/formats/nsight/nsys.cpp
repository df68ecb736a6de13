#include "server/formats/nsight/nsys.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "common/ascii.h"
#include "common/error.h"
#include "common/system.h"
#include "common/text.h"
#include "common/words.h"

namespace rankscope::nsight {
namespace {

/// Returns -1 and sets errno on failure.
pid_t start_program(Words words, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? pid : -1;
}

/// Returns whether it succeeded.
bool wait_for_program(pid_t pid, const std::function<void()>& check) {
  int status = 0;
  try {
    while (waitpid(pid, &status, WNOHANG) == 0) {
      check();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  } catch (...) {
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    throw;
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

/// The last bytes of the log, with each run of blanks and line ends as one space.
std::string last_words(const std::filesystem::path& log, std::size_t most_bytes) {
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - static_cast<std::streamoff>(most_bytes)));
  std::string words;
  for (std::string word; file >> word;) words += (words.empty() ? "" : " ") + word;
  return words;
}

}  // namespace

bool starts_as_report(InputStream& input) {
  constexpr std::string_view kMagic = "NVIDIA Tegra Profiler Report";
  return input.peek(kMagic.size()) == kMagic;
}

void export_report(const std::filesystem::path& report, const std::string& name,
                   const std::filesystem::path& output, const std::function<void()>& check) {
  const std::filesystem::path log = output.parent_path() / "nsys.log";
  const auto run = [&](Words words) {
    const pid_t pid = start_program(std::move(words), log);
    if (pid < 0 && errno == ENOENT) {
      fail(ErrorCode::unsupported,
           "{} is an Nsight Systems report, which only nsys can read, and nsys is not on the PATH; where it "
           "is installed, make a file that rankscope opens with: nsys export --type sqlite {}",
           name, quote_word(name));
    }
    if (pid < 0) fail_system("run", "nsys");
    return wait_for_program(pid, check);
  };
  Words words{"nsys", "export", "--type=sqlite", "--output=" + output.string()};
  // The blobs hold NCCL's communicators and sizes, but older releases refuse the option.
  run({"nsys", "export", "--help"});
  if (contains(last_words(log, 1 << 20), "--include-blobs")) words.emplace_back("--include-blobs=true");
  words.push_back(std::filesystem::absolute(report));
  if (run(words) && is_file(output)) return;
  fail(ErrorCode::corrupt,
       "nsys could not export {}, which needs a whole report and an nsys at least as new; it said: {}", name,
       printable(last_words(log, 400)));
}

}  // namespace rankscope::nsight
