#include "server/engine/engine.h"

#include <malloc.h>

#include "server/engine/query_service.h"
#include "server/engine/work_pool.h"

namespace rankscope {
namespace {

void tune_allocator(unsigned threads) {
  // Replies are large and short-lived. Mapping and faulting in each anew would cost more than making it, so
  // an arena keeps this much, and gives back the rest.
  constexpr int kKeptBytes = 4 << 20;
  for (const int setting : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, M_TOP_PAD}) mallopt(setting, kKeptBytes);
  // Each query's thread may get another arena, and by default there are eight for each core of the machine.
  // These suffice for both pools, the network and MPI.
  mallopt(M_ARENA_MAX, static_cast<int>(2 * threads + 2));
}

}  // namespace

struct Engine::State {
  State(Cluster& joined, unsigned threads)
      : cluster(joined),
        rank{static_cast<std::uint32_t>(joined.rank()), threads > 0 ? threads : joined.cores()},
        tasks(rank, joined.size(),
              [this](std::uint32_t to, RankMessage message) { send(to, std::move(message)); }),
        traces(tasks, rank.cache),
        service(make_query_service(tasks, traces)),
        urgent_work(rank, std::bind_front(&State::report, this)),
        bulk_work(rank, std::bind_front(&State::report, this)) {}

  ~State() {
    tasks.stop([] {});
    tasks.wait();
  }

  void send(std::uint32_t to, RankMessage message) {
    if (to == rank.number) return receive(to, std::move(message));
    cluster.send(static_cast<int>(to), std::move(message).encode());
  }

  void report(std::uint32_t to, RankMessage message) {
    if (message.ends_job()) cluster.count_work(-1);
    send(to, std::move(message));
  }

  void receive(std::uint32_t from, RankMessage message) {
    if (message.to_front()) return tasks.deliver(from, std::move(message));
    if (message.type == RankMessage::Type::quit) return cluster.stop();
    if (message.type != RankMessage::Type::start) {
      if (!urgent_work.deliver(message)) bulk_work.deliver(message);
      return;
    }
    auto share = unpack<JobShare>(message.payload);
    WorkPool& pool = share.urgent ? urgent_work : bulk_work;
    cluster.count_work(1);
    pool.start(message.job, std::move(share));
  }

  Cluster& cluster;
  Rank rank;
  Tasks tasks;
  ServedTraces traces;
  std::unique_ptr<Service> service;
  // Pictures have threads of their own, so that they never wait for a slice of a long scan.
  WorkPool urgent_work;
  WorkPool bulk_work;
};

Engine::Engine(Cluster& cluster, unsigned threads) : state_(std::make_unique<State>(cluster, threads)) {
  tune_allocator(state_->rank.threads);
}

Engine::~Engine() = default;

void Engine::open(OpenRequest request) { state_->traces.open(std::move(request)); }

Service& Engine::service() { return *state_->service; }

void Engine::run() {
  state_->cluster.run(
      [this](int from, std::string bytes) { state_->receive(from, RankMessage::decode(std::move(bytes))); });
}

void Engine::stop() {
  state_->tasks.stop([state = state_.get()] {
    for (int to = state->cluster.size(); to-- > 0;) state->send(to, {RankMessage::Type::quit});
  });
}

}  // namespace rankscope
