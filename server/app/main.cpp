#include "server/app/cache_tool.h"
#include "server/app/console.h"
#include "server/app/front.h"
#include "server/app/process.h"

namespace rankscope::app {
namespace {

void run_rank(Cluster& cluster, const Options& options) {
  if (options.list_caches || options.clear_caches)
    return say(cluster.rank() == 0 ? run_cache_tool(options) : "");
  Engine engine(cluster, options.threads);
  if (cluster.rank() == 0) return run_front(engine, options);
  give_up_stdin();
  const EndWatcher watcher(false, [] {});  // Rank 0 gets the signal too, and ends all ranks in order.
  engine.run();
}

/// Returns this rank's exit status.
int run_command(Cluster& cluster, const std::variant<Options, EarlyExit>& command) {
  if (const auto* early = std::get_if<EarlyExit>(&command)) {
    if (cluster.rank() != 0) return 0;
    early->status == 0 ? say(early->text) : complain(early->text);
    return early->status;
  }
  try {
    run_rank(cluster, std::get<Options>(command));
    return 0;
  } catch (...) {
    complain(current_error().what());
    return kExitFailure;
  }
}

}  // namespace
}  // namespace rankscope::app

int main(int argc, char** argv) {
  using namespace rankscope;
  app::prepare_process();
  try {
    const auto command = app::parse_options(argc, argv);
    const auto* options = std::get_if<app::Options>(&command);
    const auto cluster = join_cluster(options != nullptr ? options->expected_ranks : 0);
    const int status = app::run_command(*cluster, command);
    if (status != 0) cluster->fail_job(status);
    return status;
  } catch (...) {
    app::complain(current_error().what());
    return app::kExitFailure;
  }
}
