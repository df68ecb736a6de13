#include "server/cluster/cluster.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "common/error.h"
#include "common/system.h"
#include "server/cluster/cores.h"
#include "server/cluster/mpi_cluster.h"

namespace rankscope {
namespace {

class SoloCluster final : public Cluster {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  unsigned cores() const override {
    return within_allocation(static_cast<unsigned>(std::ranges::count(allowed_cores(), 1)), 1);
  }
  void send(int to_rank, std::string /*message*/) override {
    fail(ErrorCode::internal, "there is no rank {}", to_rank);
  }
  void run(const Receiver& /*receive*/) override { stopped_.wait(false); }
  void stop() override {
    stopped_ = true;
    stopped_.notify_all();
  }

 private:
  std::atomic<bool> stopped_ = false;
};

/// Whether srun started this very process, rather than an ancestor, as one of several tasks.
bool is_one_of_several_tasks() {
  return number_in_environment("SLURM_TASK_PID") == getpid() &&
         number_in_environment("SLURM_STEP_NUM_TASKS") > 1;
}

/// Whether an MPI's launcher says that it started more processes than this one. Some tell only the rank.
bool is_one_of_several_launched() {
  const auto is_above = [](std::initializer_list<const char*> variables, long least) {
    return std::ranges::any_of(variables,
                               [&](const char* name) { return number_in_environment(name) > least; });
  };
  return is_above({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "MPI_LOCALNRANKS",
                   "PALS_LOCAL_SIZE"},
                  1) ||
         is_above({"PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID"}, 0);
}

}  // namespace

std::unique_ptr<Cluster> join_cluster(int expected_ranks) {
  // MPI_Init without a launcher would start daemons and open ports, for nothing.
  // A server that is meant to be alone may have inherited a launcher's variables, from a script in a job.
  auto cluster =
      started_by_launcher() && expected_ranks != 1 ? join_mpi_job() : std::make_unique<SoloCluster>();
  if (cluster->size() == 1 && is_one_of_several_tasks()) {
    fail(
        ErrorCode::unavailable,
        "srun's tasks did not form one MPI job; give srun the plugin that this MPI needs, such as --mpi=pmix "
        "or --mpi=pmi2");
  }
  if (expected_ranks != 0 ? cluster->size() != expected_ranks
                          : cluster->size() == 1 && is_one_of_several_launched()) {
    fail(ErrorCode::unavailable,
         "the launcher's processes did not form one MPI job, so it probably belongs to another MPI; put the "
         "mpirun of {} first on the PATH, "
         "or build rankscope with the launcher's MPI",
         mpi_library_name());
  }
  return cluster;
}

}  // namespace rankscope
