#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "common/service.h"
#include "server/cluster/cluster.h"
#include "server/import/options.h"

namespace rankscope {

struct OpenRequest {
  std::vector<std::string> paths;
  std::vector<std::string> baseline_paths;
  ImportOptions options;
  /// These are called on other threads.
  std::function<void(std::string_view stage, double fraction)> on_progress;
  /// With the error if the trace could not be opened; every query then fails with it too.
  std::function<void(const std::optional<Error>&)> on_done;
  /// For a trace that a program makes rather than a file: see `Source`.
  std::string derivation;
  std::string derivation_argument;
  /// For `Info.reading_options`.
  std::vector<std::string> reading_options;
};

/// One rank's workers and, on rank 0, the service that answers clients.
class Engine {
 public:
  /// `threads` 0 means the rank's share of the cores.
  Engine(Cluster& cluster, unsigned threads);
  ~Engine();

  /// Rank 0, once. Recognises the trace, or throws; then opens it in the background, importing it if need be.
  void open(OpenRequest request);
  /// Rank 0. Queries wait until the trace is open. No session may outlive the engine.
  Service& service();

  /// Every rank, on the thread that made the cluster. Returns when rank 0 has been stopped.
  void run();
  /// Rank 0: cancels all work, removes a half-made store and ends `run` on every rank.
  /// Thread-safe, does not block, and may come before `run`.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
