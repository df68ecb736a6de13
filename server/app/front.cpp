#include "server/app/front.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>

#include "client/reporter/reporter.h"
#include "server/app/connection_path.h"
#include "server/app/console.h"
#include "server/app/port.h"
#include "server/app/process.h"
#include "server/app/standard_streams.h"
#include "server/store/layout.h"

namespace rankscope::app {
namespace {

std::string read_category_rules(const std::string& path) {
  std::ifstream file(path);
  std::string rules;
  for (std::string line; std::getline(file, line);) rules += line + '\n';
  if (!file.eof()) fail_system("read the category rules", path);
  return rules;
}

bool is_standard_input(const std::string& path) {
  struct stat input {};
  struct stat named {};
  return ::fstat(STDIN_FILENO, &input) == 0 && ::stat(path.c_str(), &named) == 0 &&
         input.st_dev == named.st_dev && input.st_ino == named.st_ino;
}

ImportOptions import_options(const Options& options) {
  ImportOptions import = options.import;
  if (options.categories_file.empty()) return import;
  if ((options.stdio || options.exit_with_stdin) && is_standard_input(options.categories_file)) {
    fail(ErrorCode::bad_request,
         "the category rules cannot come from {}, since the server's standard input is in use; put them in a "
         "file",
         options.categories_file);
  }
  import.category_rules = read_category_rules(options.categories_file);
  return import;
}

std::vector<std::string> reading_options(const Options& options) {
  std::vector<std::string> words;
  if (!options.time_unit.empty()) words.push_back("--time-unit=" + options.time_unit);
  if (!options.categories_file.empty() && !is_store(options.traces.front()))
    words.push_back("--categories=" + std::filesystem::absolute(options.categories_file).string());
  return words;
}

/// Nothing if the user has named none.
std::optional<Destination> named_connection_file(const Options& options) {
  if (options.connection_file.empty()) return std::nullopt;
  std::vector<std::string> sources = options.traces;
  sources.insert(sources.end(), options.baselines.begin(), options.baselines.end());
  sources.push_back(options.categories_file);
  return ConnectionFile::destination(options.connection_file, sources);
}

/// Shared with the engine's callbacks, which may come after the server has stopped.
class Front : public std::enable_shared_from_this<Front> {
 public:
  Front(Engine& engine, Options options)
      : engine_(engine), options_(std::move(options)), reporter_(engine.service()), server_(reporter_) {}

  void stop() { server_.stop({ErrorCode::unavailable, "the server was stopped"}); }

  /// Call it before `run`, which must follow even if this throws.
  void start() {
    const auto self = shared_from_this();
    const std::optional<Destination> named = named_connection_file(options_);
    engine_.open(
        {.paths = options_.traces,
         .baseline_paths = options_.baselines,
         .options = import_options(options_),
         .on_progress = [self](auto stage, double fraction) { self->show_progress(stage, fraction); },
         .on_done = [self](const auto& error) { self->opened(error); },
         .reading_options = reading_options(options_)});
    if (options_.stdio) {
      streams_.emplace();
      return server_.serve_descriptors(streams_->open_input(), streams_->open_output());
    }
    const Endpoint endpoint = open_port(server_, options_);
    reporter_.offer_reports(endpoint);
    file_.emplace(named ? *named : ConnectionFile::destination(default_connection_path(endpoint.port)),
                  endpoint);
    if (!options_.quiet) return announce(endpoint, file_->path());
    if (!named) say(file_->path().string() + '\n');
  }

  /// Runs `work`. If it throws, that is the server's failure, and ends it.
  void guard(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      const Error error = current_error();
      record(error);
      server_.stop(error);
    }
  }

  /// Returns the first failure, if there was one.
  std::optional<Error> run() {
    std::jthread network([this] {
      guard([this] { server_.run(); });
      reporter_.finish();
      file_.reset();
      streams_.reset();
      stopped_ = true;
      engine_.stop();
    });
    guard([this] { engine_.run(); });
    stop();
    network.join();
    const std::lock_guard lock(mutex_);
    return failure_;
  }

 private:
  void record(const Error& error) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = error;
  }

  void show_progress(std::string_view stage, double fraction) {
    if (!options_.quiet && !options_.stdio) progress_.report(stage, fraction);
  }

  void opened(const std::optional<Error>& error) {
    if (stopped_) return;  // Stopping cancels an import, which is no failure.
    if (options_.idle_timeout) server_.stop_when_idle(net::Duration(*options_.idle_timeout));
    if (!error) return progress_.finish();
    record(*error);
    // A client that started this server ends it, once its query has failed with the error.
    if (!options_.stdio && !options_.exit_with_stdin) server_.stop(*error);
  }

  Engine& engine_;
  const Options options_;
  client::Reporter reporter_;
  net::Server server_;
  std::optional<ConnectionFile> file_;
  std::optional<StandardStreams> streams_;
  ProgressLog progress_;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::optional<Error> failure_;
};

}  // namespace

void run_front(Engine& engine, const Options& options) {
  const auto front = std::make_shared<Front>(engine, options);
  const EndWatcher watcher(options.exit_with_stdin && !options.stdio, [&] { front->stop(); });
  front->guard([&] { front->start(); });
  if (const auto failure = front->run()) throw Error(*failure);
}

}  // namespace rankscope::app
