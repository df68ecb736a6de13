#include "server/app/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <climits>

#include "common/error.h"
#include "common/system.h"
#include "common/units.h"
#include "common/version.h"

namespace rankscope::app {
namespace {

constexpr unsigned kMostThreads = 4096;
constexpr std::uint64_t kLeastMemoryBytes = 1 << 20;

constexpr const char* kHelpFooter = R"(Environment:
  RANKSCOPE_TOKEN         The token that clients must show; by default a random one
  RANKSCOPE_CACHE_DIR     The default of --cache-dir
  RANKSCOPE_CATEGORIES    The default of --categories

Examples:
  rankscope-server run42/traces.otf2
  mpirun -n 16 rankscope-server hpctoolkit-database --connection-file run.json --idle-timeout 30m
  rankscope-server logs/*.json --listen 0.0.0.0:7700
  rankscope-server after.otf2 --baseline before.otf2
  rankscope-server run.paje --listen 8700 --public-url https://hub.example.org/user/me/proxy/8700/)";

/// An option whose text `read` takes, or refuses with an Error.
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& value_name,
                        const std::string& help, const std::function<void(const std::string&)>& read) {
  const auto read_or_refuse = [name, read](const std::string& text) {
    try {
      read(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return app.add_option_function<std::string>(name, read_or_refuse, help)->type_name(value_name);
}

net::Authority read_listen_address(const std::string& text) {
  const bool only_port = text.find_first_not_of("0123456789") == std::string::npos;
  const auto address = net::Authority::parse(only_port ? "127.0.0.1:" + text : text);
  if (!address) fail(ErrorCode::bad_request, "'{}' is not HOST:PORT, as in 127.0.0.1:7700 or [::]:0", text);
  return *address;
}

void add_trace_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Reading");
  app.add_option("--baseline", options.baselines, "A trace to compare with; repeat it for several files")
      ->type_name("TRACE")
      ->allow_extra_args(false);
  add_parsed(app, "--time-unit", "s|ms|us|ns", "The unit of a file that does not give its own",
             [&](auto& text) {
               if (text != "s" && text != "ms" && text != "us" && text != "ns") {
                 fail(ErrorCode::bad_request, "'{}' is not one of s, ms, us and ns", text);
               }
               options.time_unit = text;
               options.import.read.time_unit_ns = parse_duration("1" + text);
             });
  app.add_option("--categories", options.categories_file, "Rules that put functions in categories")
      ->type_name("FILE");
  app.add_flag("--align-clocks", options.import.align_clocks,
               "Repair the skew between the processes' clocks");
  app.add_option("--cache-dir", options.import.cache_dir,
                 "Where imports are kept; by default beside the trace")
      ->type_name("DIR")
      ->envname("RANKSCOPE_CACHE_DIR");
  app.add_option("--output", options.import.output, "Import into a store that is complete without the trace")
      ->type_name("STORE");
  add_parsed(app, "--memory", "SIZE", "What a rank may hold for sorting, as in 2G; the rest spills",
             [&](auto& text) {
               options.import.memory_bytes = parse_size(text);
               if (options.import.memory_bytes < kLeastMemoryBytes)
                 fail(ErrorCode::bad_request, "give at least 1M");
             });
  app.add_option("--threads", options.threads, "Workers in each rank; by default its share of the cores")
      ->check(CLI::Range(1U, kMostThreads).description(""))
      ->type_name("N");
}

void add_access_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Connecting");
  auto* listen = add_parsed(app, "--listen", "HOST:PORT",
                            "By default loopback, on last time's port or a free one; elsewhere with TLS",
                            [&](auto& text) { options.listen = read_listen_address(text); });
  auto* file =
      app.add_option("--connection-file", options.connection_file, "Where to write the port and the token")
          ->type_name("FILE");
  auto* url = add_parsed(app, "--public-url", "URL", "The viewer's address behind a proxy", [&](auto& text) {
    options.public_url = net::Url::parse(text);
    if (!options.public_url) fail(ErrorCode::bad_request, "'{}' is not of the form https://HOST/PATH", text);
  });
  auto* certificate =
      app.add_option("--tls-cert", options.tls_certificate, "A PEM certificate chain")->type_name("FILE");
  auto* key = app.add_option("--tls-key", options.tls_key, "Its key")->type_name("FILE")->needs(certificate);
  certificate->needs(key);
  app.add_flag("--no-tls", options.no_tls, "Serve in the clear even beyond loopback")->excludes(certificate);
  app.add_flag("--stdio", options.stdio, "Serve one client on standard input and output, with no port")
      ->excludes(listen, file, url, certificate);
}

void add_running_options(CLI::App& app, Options& options) {
  app.option_defaults()->group("Running");
  add_parsed(app, "--idle-timeout", "DURATION", "End after this long without a client, as in 30m",
             [&](auto& text) {
               const Time timeout = parse_duration(text);
               if (timeout < 0) fail(ErrorCode::bad_request, "'{}' is negative", text);
               if (timeout > 0) options.idle_timeout = timeout;
             });
  app.add_flag("--exit-with-stdin", options.exit_with_stdin, "End when standard input closes");
  app.add_option("--expect-ranks", options.expected_ranks,
                 "Fail unless the launcher makes one job of so many")
      ->check(CLI::Range(1, INT_MAX).description(""))
      ->type_name("N");
  app.add_flag("-q,--quiet", options.quiet, "Print neither progress nor how to connect");
  app.add_flag("--list-caches", options.list_caches, "Print the caches as JSON, for `rankscope cache list`");
  app.add_flag("--clear-caches", options.clear_caches, "The same, and remove them");
}

/// Leaves out the "Needs:" and "Excludes:" that would crowd each option's line.
struct PlainHelp : CLI::Formatter {
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 || option->get_positional() ? "" : " " + option->get_type_name();
  }
};

}  // namespace

std::variant<Options, EarlyExit> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Serves a trace to rankscope and to browsers. Run it alone, or under mpirun or srun.",
               "rankscope-server");
  app.formatter(std::make_shared<PlainHelp>());
  app.footer(kHelpFooter);
  app.set_version_flag("--version", fmt::format("rankscope-server {}", version()));
  app.add_option("TRACE", options.traces, "A file or a folder; several form one trace");
  add_trace_options(app, options);
  add_access_options(app, options);
  add_running_options(app, options);
  try {
    app.parse(argc, argv);
    if (options.traces.empty() && !options.list_caches && !options.clear_caches)
      throw CLI::RequiredError("TRACE");
  } catch (const CLI::CallForHelp&) {
    return EarlyExit{0, app.help()};
  } catch (const CLI::CallForVersion& request) {
    return EarlyExit{0, fmt::format("{}\n", request.what())};
  } catch (const CLI::ParseError& error) {
    return EarlyExit{kExitUsage, fmt::format("{} (see rankscope-server --help)", error.what())};
  }
  options.import.rules_are_default = app.count("--categories") == 0;
  if (options.import.rules_are_default) options.categories_file = environment("RANKSCOPE_CATEGORIES");
  return options;
}

}  // namespace rankscope::app
