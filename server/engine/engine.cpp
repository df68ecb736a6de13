#include "server/engine/engine.h"

#include <malloc.h>

#include "server/engine/query_service.h"
#include "server/engine/work_pool.h"

namespace rankscope {

struct Engine::State {
  State(Cluster& joined, unsigned threads)
      : cluster(joined),
        rank{static_cast<std::uint32_t>(joined.rank()), threads > 0 ? threads : joined.cores()},
        tasks(rank, joined.size(),
              [this](std::uint32_t to, RankMessage message) { send(to, std::move(message)); }),
        traces(tasks, rank.cache),
        service(make_query_service(tasks, traces)),
        urgent_work(rank, [this](RankMessage message) { send(0, std::move(message)); }),
        bulk_work(rank, [this](RankMessage message) { send(0, std::move(message)); }) {}

  ~State() {
    tasks.stop([] {});
    tasks.wait();
  }

  void send(std::uint32_t to, RankMessage message) {
    if (to == rank.number) return receive(to, std::move(message));
    cluster.send(static_cast<int>(to), std::move(message).encode());
  }

  void receive(std::uint32_t from, RankMessage message) {
    if (message.to_front()) return tasks.deliver(from, std::move(message));
    if (message.type == RankMessage::Type::quit) return cluster.stop();
    if (message.type == RankMessage::Type::cancel) {
      urgent_work.cancel(message.job);
      bulk_work.cancel(message.job);
      return;
    }
    auto share = unpack<JobShare>(message.payload);
    WorkPool& pool = share.urgent ? urgent_work : bulk_work;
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
  // Replies are large and short-lived. Mapping and faulting in each anew would cost more than making it.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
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
