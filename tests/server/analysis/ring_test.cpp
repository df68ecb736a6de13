// The analyses on seeded random runs, held against the simulation that made them.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/server/analysis/paper_run.h"

namespace rankscope::testing {
namespace {

/// In each step all ranks work, pass a message to the next, and now and then meet.
class Ring {
 public:
  explicit Ring(unsigned seed) : random_(seed), size_(between(2, 6)), tracks_(size_) {
    for (std::uint32_t rank = 0; rank < size_; ++rank) tracks_[rank] = &run.track(rank);
    paths_.resize(size_);
    late_for.resize(size_);
    for (int step = 0; step < 150; ++step) {
      exchange();
      if (between(0, 3) == 0) meet();
    }
    tracks_[0]->call("finish", std::ranges::max(tracks_, {}, &PaperTrack::now)->now() + 10);
  }

  /// Each rank's path is built forwards: a wait replaces it by that of the culprit.
  Lines critical_path() const {
    Lines lines;
    for (const auto& [rank, begin] : paths_[0]) lines.push_back(fmt::format("{} {}", rank, begin));
    return lines;
  }

  PaperRun run;
  std::vector<Time> late_for;  ///< How long the next rank waited for each.

 private:
  using Path = std::vector<std::pair<std::uint32_t, Time>>;  ///< Hops: to whom, and when.

  std::uint32_t between(std::uint32_t low, std::uint32_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }

  void follow(std::uint32_t waiter, const Path& culprits, Time time) {
    paths_[waiter] = culprits;
    paths_[waiter].emplace_back(waiter, time);
  }

  void exchange() {
    std::vector<Time> sent;
    for (std::uint32_t rank = 0; rank < size_; ++rank) {
      PaperTrack& track = tracks_[rank]->enter("step");
      sent.push_back(track.call("work", track.now() + between(10, rank == 1 ? 900 : 500)).now());
      track.send((rank + 1) % size_, track.now() + 1, between(0, 5000));
    }
    const std::vector<Path> before = paths_;
    for (std::uint32_t rank = 0; rank < size_; ++rank) {
      const std::uint32_t sender = (rank + size_ - 1) % size_;
      const Time wait = std::max<Time>(0, sent[sender] - tracks_[rank]->now());
      if (wait > 0) follow(rank, before[sender], sent[sender]);
      late_for[sender] += wait;
      tracks_[rank]->receive({sender}, tracks_[rank]->now() + wait + 3).leave();
    }
  }

  void meet() {
    std::uint32_t last = 0;
    for (std::uint32_t rank = 0; rank < size_; ++rank)
      last = tracks_[rank]->now() >= tracks_[last]->now() ? rank : last;
    const Time arrival = tracks_[last]->now();
    for (std::uint32_t rank = 0; rank < size_; ++rank) {
      if (tracks_[rank]->now() < arrival) follow(rank, paths_[last], arrival);
      tracks_[rank]->collective("allreduce", arrival + 5);
    }
  }

  std::mt19937 random_;
  std::uint32_t size_;
  std::vector<PaperTrack*> tracks_;
  std::vector<Path> paths_;
};

std::vector<pb::Request> every_analysis() {
  std::vector<pb::Request> requests(5);
  requests[0].mutable_critical_path()->set_columns(1000);
  requests[1].mutable_matrix();
  requests[2].mutable_diagnose();
  requests[3].mutable_iterations()->set_columns(40);
  requests[4].mutable_histogram()->mutable_function()->set_text("MPI_Recv");
  return requests;
}

TEST_CASE("the critical path and the waits of a random ring are those of its simulation") {
  const Ring ring(GENERATE(range(0U, 8U)));
  LocalServer server({"ring"}, ring.run.setup());
  Lines hops = lines_of(server.tables(every_analysis()[0])["line"], {"process", "from_ns"});
  hops.erase(hops.begin());
  CHECK(hops == ring.critical_path());
  std::vector<Time> late_for;
  const Records cells = server.tables(every_analysis()[1])["cells"];
  for (const Record& cell : cells) late_for.push_back(cell.at("late_sender_ns").integer);
  CHECK(late_for == ring.late_for);
}

TEST_CASE("every analysis is the same for any number of ranks and threads") {
  const Ring ring(GENERATE(range(0U, 4U)));
  LocalServer one({"ring"}, ring.run.setup());
  LocalServer many({"ring"}, ring.run.setup(3, 2));
  const auto bytes_of = [](const std::vector<pb::Reply>& replies) {
    std::string bytes;
    for (const pb::Reply& reply : replies) bytes += reply.table().SerializeAsString();
    return bytes;
  };
  for (const pb::Request& request : every_analysis()) {
    CAPTURE(request.body_case());
    CHECK((bytes_of(one.ask(request)) == bytes_of(many.ask(request))));
  }
}

}  // namespace
}  // namespace rankscope::testing
