#include "server/cluster/mpi_cluster.h"

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "server/cluster/cores.h"

namespace rankscope {
namespace {

using Clock = std::chrono::steady_clock;

/// MPI counts in ints, so a long message goes in pieces.
constexpr std::size_t kLongestPiece = std::size_t{1} << 30;
constexpr int kLastPiece = 0;
constexpr int kEarlierPiece = 1;

// MPI cannot wait without spinning, so we poll: often just after a message, and ever more rarely after that.
constexpr std::chrono::microseconds kShortestPause{20};
constexpr std::chrono::microseconds kLongestPause{2000};
constexpr int kQuietPerPause = 32;
constexpr std::chrono::microseconds kShortestPauseAtWork{600};
// Waking can cost 50 us on a virtual machine, and an idle rank must stay under 2 % of a core.
constexpr std::chrono::seconds kIdleAfter{1};
constexpr std::chrono::microseconds kIdlePause{15000};

/// Each core counts for the ranks of this host that may run on it.
unsigned share_of_cores() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const std::vector<unsigned char> allowed = allowed_cores();
  std::vector<int> users(allowed.begin(), allowed.end());
  MPI_Allreduce(MPI_IN_PLACE, users.data(), static_cast<int>(users.size()), MPI_INT, MPI_SUM, host);
  int ranks = 1;
  MPI_Comm_size(host, &ranks);
  MPI_Comm_free(&host);
  double share = 0;
  for (std::size_t core = 0; core < allowed.size(); ++core)
    share += allowed[core] != 0 ? 1.0 / users[core] : 0;
  return within_allocation(static_cast<unsigned>(std::lround(share)), ranks);
}

/// Open MPI 4's mpirun prints a banner for a rank that exits with a failure, and the rank prints another for
/// MPI_Abort. Only the second can be silenced from here. The switch is set late, rather than through the
/// environment, since it also hides why MPI_Init fails. Returns whether it applies.
bool silence_abort() {
  auto* quiet = static_cast<bool*>(dlsym(RTLD_DEFAULT, "orte_execute_quiet"));
  if (quiet == nullptr || std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return false;
  *quiet = true;
  return true;
}

class MpiCluster final : public Cluster {
 public:
  MpiCluster() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    cores_ = share_of_cores();
  }
  ~MpiCluster() override {
    // Another rank may yet abort, and mpirun can print stray warnings if it kills ranks inside MPI_Finalize.
    wait_for_all_ranks();
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  unsigned cores() const override { return cores_; }

  void send(int to_rank, std::string message) override {
    {
      const std::lock_guard lock(mutex_);
      outbox_.push_back({to_rank, std::move(message)});
    }
    changed_.notify_one();
  }

  void stop() override {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_one();
  }

  void count_work(int change) override {
    const std::lock_guard lock(mutex_);
    work_ += change;
    if (work_ > 0) return;
    work_ended_ = true;
    changed_.notify_one();
  }

  void fail_job(int status) override {
    // Only rank 0 can tell the others to leave.
    if (silence_abort() || rank_ != 0) MPI_Abort(MPI_COMM_WORLD, status);
  }

  void run(const Receiver& receive) override {
    Clock::time_point last_activity = Clock::now();
    while (true) {
      const bool sent = start_sends();
      const bool received = receive_one(receive);
      const bool completed = finish_sends();
      if (sent || received || completed) last_activity = Clock::now();
      if (received) continue;
      std::unique_lock lock(mutex_);
      if (!outbox_.empty()) continue;
      if (stopped_ && sending_.empty()) return;
      if (std::exchange(work_ended_, false)) last_activity = Clock::now();
      const auto quiet = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - last_activity);
      changed_.wait_for(lock,
                        std::clamp(quiet / kQuietPerPause, work_ > 0 ? kShortestPauseAtWork : kShortestPause,
                                   quiet < kIdleAfter ? kLongestPause : kIdlePause));
    }
  }

 private:
  struct Outgoing {
    int to_rank;
    std::string message;
    std::vector<MPI_Request> requests;
  };

  /// A barrier that does not spin. It drops what still arrives, since a rank cannot leave before its large
  /// messages have been taken.
  void wait_for_all_ranks() {
    MPI_Request barrier = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; done == 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) {
      if (!receive_one([](int, const std::string&) {})) std::this_thread::sleep_for(kLongestPause);
    }
  }

  bool start_sends() {
    std::list<Outgoing> batch;
    {
      const std::lock_guard lock(mutex_);
      batch.swap(outbox_);
    }
    if (batch.empty()) return false;
    for (auto& [to_rank, message, requests] : batch) {
      std::string_view rest = message;
      do {
        const std::string_view piece = rest.substr(0, kLongestPiece);
        rest.remove_prefix(piece.size());
        MPI_Isend(piece.data(), static_cast<int>(piece.size()), MPI_BYTE, to_rank,
                  rest.empty() ? kLastPiece : kEarlierPiece, MPI_COMM_WORLD, &requests.emplace_back());
      } while (!rest.empty());
    }
    sending_.splice(sending_.end(), batch);
    return true;
  }

  bool finish_sends() {
    return sending_.remove_if([](Outgoing& outgoing) {
      int done = 0;
      MPI_Testall(static_cast<int>(outgoing.requests.size()), outgoing.requests.data(), &done,
                  MPI_STATUSES_IGNORE);
      return done != 0;
    }) > 0;
  }

  bool receive_one(const Receiver& receive) {
    int arrived = 0;
    MPI_Status status;
    // A probe that finds nothing still moves messages on, so the second may find one.
    for (int probe = 0; probe < 2 && arrived == 0; ++probe)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string& message = arriving_[status.MPI_SOURCE];
    message.resize(message.size() + size);
    MPI_Recv(message.data() + message.size() - size, size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (status.MPI_TAG == kLastPiece) receive(status.MPI_SOURCE, std::exchange(message, {}));
    return true;
  }

  int rank_ = 0;
  int size_ = 1;
  unsigned cores_ = 1;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Outgoing> outbox_;
  bool stopped_ = false;
  int work_ = 0;
  bool work_ended_ = false;
  // Only for the thread that runs.
  std::list<Outgoing> sending_;
  std::map<int, std::string> arriving_;
};

}  // namespace

std::unique_ptr<Cluster> join_mpi_job() { return std::make_unique<MpiCluster>(); }

std::string mpi_library_name() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  text.resize(std::min(text.find_first_of(",\n"), text.find('\0')));
  std::ranges::replace(text, '\t', ' ');
  return text;
}

}  // namespace rankscope
