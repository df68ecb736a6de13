#include "server/app/console.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/text.h"
#include "common/time.h"
#include "server/app/process.h"
#include "server/cluster/cluster.h"
#include "server/net/url.h"

namespace rankscope::app {
namespace {

constexpr std::chrono::seconds kLongestProgressPause{60};

/// Launchers give a rank a pseudo-terminal even when their own output is a log, so under one only the
/// controlling terminal counts. Returns false if there is no terminal.
bool say_on_terminal(const std::string& text) {
  if (::isatty(STDOUT_FILENO) == 0) return false;
  if (!started_by_launcher() && environment("SLURM_PROCID").empty()) {
    say(text);
    return true;
  }
  const int terminal = ::open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) return false;
  const bool written = ::write(terminal, text.data(), text.size()) > 0;
  ::close(terminal);
  return written;
}

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n!\"#$&'()*;<>?[\\]^`{|}~") == std::string::npos) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

}  // namespace

void say(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void complain(std::string_view sentence) {
  std::fputs(fmt::format("rankscope-server: {}\n", printable(sentence)).c_str(), stderr);
}

void announce(const Contact& contact, const std::string& connection_file) {
  if (!say_on_terminal(fmt::format("Viewer:         {}\n", contact.url))) {
    say(fmt::format("Viewer:         {} (the \"url\" in {} has the token)\n",
                    contact.url.substr(0, contact.url.find('#')), printable(connection_file)));
  }
  const std::string user = environment("USER");
  const std::string tunnel =
      fmt::format("{}:{}", contact.port, net::Authority{contact.host, contact.port}.text());
  say(fmt::format("From a laptop:  ssh -L {} {}{}\n", shell_word(tunnel), user.empty() ? "" : user + "@",
                  host_name()));
  say(fmt::format("Query:          rankscope info {0}\nStop:           rankscope stop {0}\n",
                  printable(shell_word("@" + connection_file))));
  if (!contact.certificate_sha256.empty())
    say(fmt::format("Certificate:    SHA-256 {}\n", contact.certificate_sha256));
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
