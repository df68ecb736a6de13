#include <numeric>

#include "server/formats/otf2/writer.h"
#include "server/synth/schedule.h"
#include "server/synth/solver.h"
#include "server/synth/writers.h"

namespace rankscope::synth {
namespace {

otf2::Catalogue solver_catalogue(const Options& options) {
  // In the order of RegionKind.
  constexpr std::array<OTF2_RegionRole, 8> kRoles = {
      OTF2_REGION_ROLE_FUNCTION,    OTF2_REGION_ROLE_FUNCTION,     OTF2_REGION_ROLE_FUNCTION,
      OTF2_REGION_ROLE_POINT2POINT, OTF2_REGION_ROLE_COLL_ONE2ALL, OTF2_REGION_ROLE_COLL_ALL2ALL,
      OTF2_REGION_ROLE_BARRIER,     OTF2_REGION_ROLE_FILE_IO};
  otf2::Catalogue catalogue;
  for (const SolverFunction& function : kFunctions) {
    const OTF2_Paradigm paradigm = function.is_mpi() ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_COMPILER;
    catalogue.regions.push_back({std::string(function.name), paradigm,
                                 kRoles[static_cast<std::size_t>(function.role)], std::string(function.file),
                                 function.line});
  }
  for (std::uint32_t rank = 0; rank < options.ranks; ++rank)
    catalogue.processes.push_back({options.host_of(rank)});
  auto& world = catalogue.communicators.emplace_back();
  world.name = "MPI_COMM_WORLD";
  world.ranks.resize(options.ranks);
  std::iota(world.ranks.begin(), world.ranks.end(), 0);
  catalogue.counters = {{"PAPI_DP_OPS", "flop", true}, {"resident memory", "B", false}};
  return catalogue;
}

otf2::CollectiveEnd collective_end(const Event& event, std::uint32_t rank) {
  if (event.function == Function::mpi_bcast) {
    return {OTF2_COLLECTIVE_OP_BCAST, 0, 0, rank == 0 ? event.amount : 0, rank == 0 ? 0 : event.amount};
  }
  if (event.function == Function::mpi_barrier) return {OTF2_COLLECTIVE_OP_BARRIER};
  return {OTF2_COLLECTIVE_OP_ALLREDUCE, 0, OTF2_COLLECTIVE_ROOT_NONE, event.amount, event.amount};
}

void write_event(const Event& event, std::uint32_t rank, otf2::ArchiveWriter& writer) {
  const auto request = event.request == 0 ? std::nullopt : std::optional<std::uint64_t>(event.request);
  switch (event.kind) {
    case Event::Kind::enter:
      return writer.enter(event.time, index_of(event.function));
    case Event::Kind::leave:
      return writer.leave(event.time, index_of(event.function));
    case Event::Kind::send:
      return writer.send(event.time, {event.peer, 0, event.tag, event.amount}, request);
    case Event::Kind::receive:
      return writer.receive(event.time, {event.peer, 0, event.tag, event.amount}, request);
    case Event::Kind::post_receive:
      return writer.post_receive(event.time, event.request);
    case Event::Kind::complete_send:
      return writer.complete_send(event.time, event.request);
    case Event::Kind::begin_collective:
      return writer.begin_collective(event.time);
    case Event::Kind::end_collective:
      return writer.end_collective(event.time, collective_end(event, rank));
    case Event::Kind::counter:
      return writer.counter(event.time, static_cast<std::uint32_t>(event.counter),
                            static_cast<double>(event.amount));
  }
}

/// Counts the events of one rank after another.
class EventTally {
 public:
  explicit EventTally(Truth& truth) : truth_(truth) {}

  void add(const Event& event) {
    ++truth_.events;
    if (event.kind == Event::Kind::enter) {
      open_.push_back({event.time});
    } else if (event.kind == Event::Kind::leave) {
      const Time length = event.time - open_.back().begin;
      functions_[index_of(event.function)].add_call(length, open_.back().in_callees);
      open_.pop_back();
      if (!open_.empty()) open_.back().in_callees += length;
      truth_.end = std::max(truth_.end, event.time);
    } else if (event.kind == Event::Kind::send) {
      ++truth_.messages;
      truth_.message_bytes += event.amount;
    } else if (event.kind == Event::Kind::end_collective) {
      ++collective_calls_;
    }
  }

  void finish() {
    truth_.collectives = collective_calls_ / truth_.options.ranks;
    truth_.slots = 0;
    for (std::size_t i = 0; i < kFunctions.size(); ++i) {
      *truth_.slots += functions_[i].calls;
      if (functions_[i].calls > 0) truth_.functions[std::string(kFunctions[i].name)] = functions_[i];
    }
  }

 private:
  struct OpenCall {
    Time begin = 0;
    Time in_callees = 0;
  };

  Truth& truth_;
  std::vector<OpenCall> open_;
  std::array<FunctionTruth, kFunctions.size()> functions_;
  std::uint64_t collective_calls_ = 0;
};

}  // namespace

void write_otf2(const std::filesystem::path& folder, Truth& truth) {
  Solver solver(truth.options);
  Schedule schedule(solver, truth.options, folder);
  otf2::ArchiveWriter writer(folder);
  EventTally tally(truth);
  for (std::uint32_t rank = 0; rank < truth.options.ranks; ++rank) {
    writer.begin_location({.process = rank});
    schedule.for_each_segment([&](const Segment& segment) {
      for (const Event& event : solver.events(rank, segment)) {
        write_event(event, rank, writer);
        tally.add(event);
      }
    });
  }
  truth.trace = writer.finish(solver_catalogue(truth.options)).filename();
  truth.tracks = truth.options.ranks;
  truth.faults = schedule.faults();
  tally.finish();
}

}  // namespace rankscope::synth
