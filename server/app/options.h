#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/time.h"
#include "server/import/options.h"
#include "server/net/url.h"

namespace rankscope::app {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

/// The command line, with defaults from the environment. Empty text means that an option is absent.
struct Options {
  std::vector<std::string> traces;
  std::vector<std::string> baselines;
  ImportOptions import;
  std::string time_unit;  ///< As it was typed.
  std::string categories_file;
  unsigned threads = 0;
  bool list_caches = false;
  bool clear_caches = false;

  net::Authority listen{"127.0.0.1"};
  std::string connection_file;
  std::optional<net::Url> public_url;
  std::string tls_certificate;
  std::string tls_key;
  bool no_tls = false;
  bool stdio = false;

  std::optional<Time> idle_timeout;
  bool exit_with_stdin = false;
  int expected_ranks = 0;  ///< 0 if only the launcher knows.
  bool quiet = false;
};

/// What to say instead of serving: the help or the version with status 0, or else what is wrong.
struct EarlyExit {
  int status = 0;
  std::string text;
};

/// Reads no file, and nothing in the environment can make it fail, so either all ranks exit early or none
/// does.
std::variant<Options, EarlyExit> parse_options(int argc, const char* const* argv);

}  // namespace rankscope::app
