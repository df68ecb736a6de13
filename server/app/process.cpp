#include "server/app/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "common/error.h"
#include "common/system.h"
#include "server/app/options.h"

namespace rankscope::app {
namespace {

constexpr unsigned kSecondsToEnd = 15;

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup ignores it.
  return signals;
}

/// Safe in a signal handler.
void exit_by_force(int) {
  constexpr std::string_view kMessage = "rankscope-server: ended by force before its work had stopped\n";
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  ::_exit(kExitFailure);
}

int next_signal(int descriptor) {
  signalfd_siginfo info{};
  return ::read(descriptor, &info, sizeof info) == sizeof info ? static_cast<int>(info.ssi_signo) : 0;
}

bool stdin_has_ended() {
  std::array<char, 4096> ignored{};
  const auto count = ::read(STDIN_FILENO, ignored.data(), ignored.size());
  return count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
}

}  // namespace

void prepare_process() {
  fill_standard_streams();
  const sigset_t signals = ending_signals();
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (const int ignored : {SIGPIPE, SIGXFSZ, SIGTTOU}) std::signal(ignored, SIG_IGN);
  std::signal(SIGALRM, exit_by_force);
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

void give_up_stdin() {
  const int empty = ::open("/dev/null", O_RDONLY);
  ::dup2(empty, STDIN_FILENO);
  ::close(empty);
}

EndWatcher::EndWatcher(bool watch_stdin, std::function<void()> end) {
  const sigset_t signals = ending_signals();
  signals_ = ::signalfd(-1, &signals, SFD_CLOEXEC);
  quit_ = ::eventfd(0, EFD_CLOEXEC);
  if (signals_ < 0 || quit_ < 0) fail_system("watch for", "signals");
  thread_ = std::thread([this, watch_stdin, end = std::move(end)] { watch(watch_stdin, end); });
}

EndWatcher::~EndWatcher() {
  ::eventfd_write(quit_, 1);
  thread_.join();
  ::close(signals_);
  ::close(quit_);
}

void EndWatcher::watch(bool watch_stdin, const std::function<void()>& end) const {
  std::array<pollfd, 3> sources{
      {{quit_, POLLIN}, {signals_, POLLIN}, {watch_stdin ? STDIN_FILENO : -1, POLLIN}}};
  auto& [quit, signals, input] = sources;
  bool interrupted = false;
  bool ending = false;
  while (quit.revents == 0) {
    if (::poll(sources.data(), sources.size(), -1) < 0) continue;
    const int signal = signals.revents != 0 ? next_signal(signals_) : 0;
    if (signal == SIGINT && std::exchange(interrupted, true)) exit_by_force(signal);
    if (signal == 0 && (input.revents == 0 || !stdin_has_ended())) continue;
    input.fd = -1;
    if (std::exchange(ending, true)) continue;
    ::alarm(kSecondsToEnd);
    end();
  }
}

}  // namespace rankscope::app
