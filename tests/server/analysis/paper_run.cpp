#include "tests/server/analysis/paper_run.h"

namespace rankscope::testing {

PaperTrack& PaperTrack::enter(const std::string& function) {
  events_.emplace_back([function, time = now_](const Writer& to) {
    to.sink.enter(to.track, time, to.sink.function(function));
  });
  return *this;
}

PaperTrack& PaperTrack::leave() {
  events_.emplace_back([time = now_](const Writer& to) { to.sink.leave(to.track, time); });
  return *this;
}

PaperTrack& PaperTrack::rest(Time until) {
  now_ = until;
  return *this;
}

PaperTrack& PaperTrack::send(std::uint32_t to, Time until, std::uint64_t bytes) {
  enter("MPI_Send");
  events_.emplace_back([this, to, bytes, time = now_](const Writer& out) {
    out.sink.send({out.ranks[rank_], out.ranks[to]}, {time}, {time, out.track}, bytes);
  });
  return rest(until).leave();
}

PaperTrack& PaperTrack::receive(const std::vector<std::uint32_t>& from, Time until,
                                const std::string& function) {
  enter(function);
  events_.emplace_back([this, from, until, posted = now_](const Writer& out) {
    for (const std::uint32_t sender : from)
      out.sink.receive({out.ranks[sender], out.ranks[rank_]}, {posted}, {until, out.track}, std::nullopt);
  });
  return rest(until).leave();
}

PaperTrack& PaperTrack::collective(const std::string& operation, Time until) {
  return collective_in("MPI_" + operation, operation, {now_, until});
}

PaperTrack& PaperTrack::await_allreduce(Time started, Time until) {
  return collective_in("MPI_Wait", "allreduce", {started, until});
}

PaperTrack& PaperTrack::collective_in(const std::string& function, const std::string& operation,
                                      Interval time) {
  enter(function);
  events_.emplace_back([operation, time](const Writer& out) {
    out.sink.collective(
        {out.track, time, 1, out.sink.text("world"), collective_kind_in(operation), out.ranks[0]});
  });
  return rest(time.end).leave();
}

void PaperTrack::write(TraceSink& sink, const std::vector<ProcessRef>& ranks) const {
  const Writer writer{sink, ranks,
                      sink.add_track({.process = ranks[rank_], .kind = kind_}, Arrival::in_order)};
  for (const auto& event : events_) event(writer);
  sink.close_track(writer.track, now_);
}

PaperTrack& PaperRun::track(std::uint32_t rank, TrackKind kind) {
  ranks_ = std::max(ranks_, rank + 1);
  return tracks_.emplace_back(rank, kind);
}

ServerSetup PaperRun::setup(int ranks, unsigned threads) const {
  ServerSetup setup{.ranks = ranks, .threads = threads};
  setup.script = [this](std::size_t, TraceSink& sink) {
    std::vector<ProcessRef> processes(ranks_);
    for (std::uint32_t rank = 0; rank < ranks_; ++rank) processes[rank] = sink.add_process({.rank = rank});
    for (const PaperTrack& track : tracks_) track.write(sink, processes);
  };
  return setup;
}

Tables PaperRun::ask(const pb::Request& request) const {
  return LocalServer({"paper"}, setup()).tables(request);
}

}  // namespace rankscope::testing
