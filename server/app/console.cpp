#include "server/app/console.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/host.h"
#include "common/system.h"
#include "common/text.h"
#include "common/time.h"
#include "common/words.h"
#include "server/net/sockets.h"

namespace rankscope::app {
namespace {

constexpr std::chrono::seconds kLongestProgressPause{60};

/// Under a launcher only the controlling terminal counts. Returns false if there is no terminal.
bool say_on_terminal(const std::string& text) {
  if (::isatty(STDOUT_FILENO) == 0) return false;
  if (!may_have_false_terminal()) {
    say(text);
    return true;
  }
  const int terminal = ::open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) return false;
  const bool written = ::write(terminal, text.data(), text.size()) > 0;
  ::close(terminal);
  return written;
}

/// Empty outside a batch job.
std::string submitting_host() {
  for (const char* variable : {"SLURM_SUBMIT_HOST", "PBS_O_HOST", "LSB_SUB_HOST"}) {
    if (std::string host = environment(variable); !host.empty()) return host;
  }
  return {};
}

/// A laptop reaches only the login node. From there a loopback port needs a second login, and any other none.
std::string tunnel_command(const Endpoint& endpoint) {
  const std::string user = environment("USER");
  const auto account = [&](const std::string& host) {
    return quote_word(user.empty() ? host : user + "@" + host);
  };
  const std::string command = "ssh -L " + quote_word(fmt::format("{}:{}", endpoint.port, endpoint.address()));
  const std::string login = submitting_host();
  const bool is_loopback = endpoint.host.starts_with("127.") || endpoint.host == "::1";
  if (!is_loopback) return fmt::format("{} {}", command, account(login.empty() ? "LOGIN_NODE" : login));
  const std::string jump = login.empty() || login == host_name() ? "" : "-J " + account(login) + " ";
  return fmt::format("{} {}{}", command, jump, account(host_name()));
}

}  // namespace

void say(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void complain(std::string_view sentence) {
  std::fputs(fmt::format("rankscope-server: {}\n", printable(sentence)).c_str(), stderr);
}

void announce(const Endpoint& endpoint, const std::string& connection_file) {
  if (!say_on_terminal(fmt::format("Viewer:         {}\n", endpoint.url))) {
    say(fmt::format("Viewer:         {} (the \"url\" in {} has the token)\n",
                    endpoint.url.substr(0, endpoint.url.find('#')), printable(connection_file)));
  }
  say(fmt::format("From a laptop:  {}\n", printable(tunnel_command(endpoint))));
  say(fmt::format("Query:          rankscope info {0}\nStop:           rankscope stop {0}\n",
                  printable(quote_word("@" + connection_file))));
  if (!endpoint.certificate_sha256.empty())
    say(fmt::format("Certificate:    SHA-256 {}\n", endpoint.certificate_sha256));
}

void ProgressLog::report(std::string_view stage, double fraction) {
  const std::lock_guard lock(mutex_);
  const auto elapsed = Clock::now() - start_;
  if (elapsed < next_report_) return;
  next_report_ = elapsed + std::min<Clock::duration>(elapsed, kLongestProgressPause);
  reported_ = true;
  say(fmt::format("Opening:        {}, {:.0f} %\n", printable(stage), 100 * fraction));
}

void ProgressLog::finish() {
  const std::lock_guard lock(mutex_);
  const std::chrono::nanoseconds elapsed = Clock::now() - start_;
  if (reported_) say(fmt::format("Ready after {}\n", readable_duration(elapsed.count())));
}

}  // namespace rankscope::app
