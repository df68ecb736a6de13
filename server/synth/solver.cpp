#include "server/synth/solver.h"

#include "server/synth/noise.h"

namespace rankscope::synth {
namespace {

using Kind = Event::Kind;

// A rank can only know when another sends if that follows from the segment's start. So sends keep to a
// timetable, whose entries leave room for the calls before them.
constexpr Time kResumeAfter = 10'000;  // From a release to the work of the next segment.
constexpr Time kPackAfter = 20'000;
constexpr Time kHaloSendSpacing = 25'000;
constexpr Time kForcingSendSpacing = 1'000;
constexpr Time kBroadcastAfter = 300'000;

constexpr std::uint64_t kForcingBytes = 512;
constexpr std::uint32_t kForcingTag = 99;
constexpr std::uint64_t kSettingsBytes = 4096;
constexpr std::uint64_t kFlopsPerLevel = 60'000'000;
constexpr std::uint8_t kFirstReceiveRequest = 1;
constexpr std::uint8_t kFirstSendRequest = 5;

/// The messages that one rank sends to its neighbours in one segment.
class Halo {
 public:
  Halo(const SolverPlan& plan, std::uint32_t rank, const Segment& segment, const Stage& stage) {
    Noise noise(plan.options().seed, rank, segment.index, Stream::halo);
    packed_ =
        segment.start + kResumeAfter + kPackAfter + noise.around(stage.scaled(500'000), plan.options().noise);
    const std::uint64_t mean_cells = 16384 >> (3 * stage.level);
    for (std::uint64_t& bytes : bytes_) bytes = 8 * (mean_cells / 4 + noise.below(mean_cells * 3 / 2));
  }

  Time packed() const { return packed_; }
  Time sent(std::uint32_t direction) const { return packed_ + 500 + direction * kHaloSendSpacing; }
  std::uint64_t bytes(std::uint32_t direction) const { return bytes_[direction]; }

 private:
  Time packed_;
  std::array<std::uint64_t, 4> bytes_{};
};

/// Small messages are copied at once, large ones only announced.
Time send_overhead(std::uint64_t bytes) {
  return static_cast<Time>(bytes < 8192 ? 1'000 + bytes / 2 : 4'000 + bytes / 32);
}

/// One rank in one segment.
class SolverRank {
 public:
  SolverRank(const SolverPlan& plan, std::uint32_t rank, const Segment& segment, std::vector<Event>& events)
      : plan_(plan),
        rank_(rank),
        segment_(segment),
        stage_(plan.stage(segment.index)),
        noise_(plan.options().seed, rank, segment.index, Stream::work),
        now_(segment.start + kResumeAfter),
        events_(events) {
    events_.clear();
  }

  /// Everything up to the start of the segment's meeting.
  Arrival arrive() {
    switch (stage_.kind) {
      case Stage::Kind::init:
        add({0, Kind::enter, Function::main});
        break;
      case Stage::Kind::setup:
        set_up();
        break;
      case Stage::Kind::advance:
        advance();
        break;
      case Stage::Kind::level:
        relax_level();
        break;
      case Stage::Kind::checkpoint:
        write_checkpoint();
        break;
      case Stage::Kind::finalize:
        break;
    }
    enter(meeting());
    if (is_collective()) add({now_, Kind::begin_collective, meeting()});
    return {now_, waited_for_late_sender_};
  }

  /// The rest. It takes less than kResumeAfter.
  void depart() {
    now_ = segment_.release + noise_.between(0, 4'000);
    const std::uint64_t bytes = meeting() == Function::mpi_allreduce ? 8 : 0;
    if (is_collective())
      add({.time = now_, .kind = Kind::end_collective, .function = meeting(), .amount = bytes});
    leave(meeting());
    if (stage_.kind == Stage::Kind::setup) leave(Function::setup);
    if (stage_.kind == Stage::Kind::level) leave(Function::multigrid_level);
    if (stage_.level + 1 == Stage::kLevels) leave(Function::solve_pressure);
    if (stage_.kind == Stage::Kind::checkpoint) leave(Function::write_checkpoint);
    if (stage_.ends_step) leave(Function::timestep);
    if (stage_.kind == Stage::Kind::finalize) leave(Function::main);
  }

 private:
  Function meeting() const {
    constexpr std::array kByStage = {Function::mpi_init,      Function::mpi_barrier, Function::mpi_allreduce,
                                     Function::mpi_allreduce, Function::mpi_barrier, Function::mpi_finalize};
    return kByStage[static_cast<std::size_t>(stage_.kind)];
  }
  bool is_collective() const { return kFunctions[index_of(meeting())].role != RegionKind::setup; }

  void set_up() {
    enter(Function::setup);
    const Time root_enters = segment_.start + kBroadcastAfter;
    enter_at(Function::mpi_bcast, root_enters + (rank_ == 0 ? 0 : noise_.between(-40'000, 40'000)));
    add({now_, Kind::begin_collective, Function::mpi_bcast});
    now_ = std::max(now_, root_enters) + 3'000 + (rank_ == 0 ? 0 : plan_.transfer(0, rank_, kSettingsBytes));
    add({.time = now_,
         .kind = Kind::end_collective,
         .function = Function::mpi_bcast,
         .amount = kSettingsBytes});
    leave(Function::mpi_bcast);
    enter(Function::read_mesh);
    work(Function::mpi_file_read_at, 14'000'000);
    leave(Function::read_mesh);
    work(Function::partition_mesh, 11'000'000);
  }

  void advance() {
    enter(Function::timestep);
    count(Counter::memory, (900 + 12 * (stage_.step % 10) + noise_.below(8)) << 20);
    if (const auto sender = plan_.late_sender()) apply_forcing(*sender);
    enter(Function::compute_fluxes);
    work(Function::reconstruct, 4'000'000);
    work(Function::riemann_solve, 7'000'000);
    leave(Function::compute_fluxes);
    work(Function::update_state, 2'500'000);
  }

  /// One rank prepares what all the others need.
  void apply_forcing(std::uint32_t sender) {
    const Time preparing = segment_.start + kResumeAfter + kPackAfter;
    const Time prepared = preparing + plan_.delay(FaultKind::late_sender, stage_);
    const auto sent_to = [&](std::uint32_t rank) { return prepared + (rank + 1) * kForcingSendSpacing; };
    enter(Function::apply_forcing);
    if (rank_ == sender) {
      enter_at(Function::prepare_forcing, preparing);
      leave_at(Function::prepare_forcing, prepared);
      for (std::uint32_t rank = 0; rank < plan_.options().ranks; ++rank) {
        if (rank == sender) continue;
        enter_at(Function::mpi_send, sent_to(rank));
        message(Kind::send, rank, kForcingTag, kForcingBytes, 0);
        leave(Function::mpi_send);
      }
    } else {
      enter(Function::mpi_recv);
      waited_for_late_sender_ = sent_to(rank_) - now_;
      now_ = sent_to(rank_) + plan_.transfer(sender, rank_, kForcingBytes);
      message(Kind::receive, sender, kForcingTag, kForcingBytes, 0);
      leave(Function::mpi_recv);
    }
    leave(Function::apply_forcing);
  }

  void relax_level() {
    if (stage_.level == 0) enter(Function::solve_pressure);
    enter(Function::multigrid_level);
    send_halo();
    work(Function::apply_stencil, stage_.scaled(3'500'000));
    receive_halo();
    work(Function::smooth, stage_.scaled(SolverPlan::kSmoothLength));
    count(Counter::flops, (stage_.step * Stage::kLevels + stage_.level) * kFlopsPerLevel + kFlopsPerLevel -
                              (kFlopsPerLevel / 3 * stage_.level) + noise_.below(1'000'000));
  }

  void send_halo() {
    const Halo halo(plan_, rank_, segment_, stage_);
    enter(Function::exchange_halo);
    for (std::uint32_t direction = 0; direction < plan_.direction_count(); ++direction) {
      enter(Function::mpi_irecv);
      message(Kind::post_receive, 0, 0, 0, kFirstReceiveRequest + direction);
      leave_at(Function::mpi_irecv, now_ + noise_.between(600, 1'200));
    }
    enter(Function::pack_halo);
    leave_at(Function::pack_halo, halo.packed());
    for (std::uint32_t direction = 0; direction < plan_.direction_count(); ++direction) {
      const std::uint64_t bytes = halo.bytes(direction);
      enter_at(Function::mpi_isend, halo.sent(direction));
      message(Kind::send, plan_.neighbour(rank_, direction), direction, bytes, kFirstSendRequest + direction);
      leave_at(Function::mpi_isend, now_ + noise_.around(send_overhead(bytes), plan_.options().noise));
    }
    leave(Function::exchange_halo);
  }

  void receive_halo() {
    enter(Function::mpi_waitall);
    for (std::uint32_t direction = 0; direction < plan_.direction_count(); ++direction) {
      const std::uint32_t sender = plan_.neighbour(rank_, direction ^ 1);
      const Halo halo(plan_, sender, segment_, stage_);
      const std::uint64_t bytes = halo.bytes(direction);
      now_ = std::max(now_, halo.sent(direction)) + plan_.transfer(sender, rank_, bytes) / 2 + 1'500;
      message(Kind::receive, sender, direction, bytes, kFirstReceiveRequest + direction);
      message(Kind::complete_send, 0, 0, 0, kFirstSendRequest + direction);
    }
    leave(Function::mpi_waitall);
    work(Function::unpack_halo, stage_.scaled(400'000));
  }

  void write_checkpoint() {
    enter(Function::write_checkpoint);
    work(Function::compress_field, 8'000'000);
    work(Function::mpi_file_write_at, 18'000'000);
  }

  void work(Function function, Time usual) {
    enter(function);
    Time length = noise_.around(usual, plan_.options().noise);
    for (const Fault& fault : plan_.options().faults) {
      if (fault.rank == rank_ && SolverPlan::faulty_function(fault.kind) == function) {
        length += plan_.delay(fault.kind, stage_);
      }
    }
    leave_at(function, now_ + length);
  }

  Time after_pause() { return now_ + noise_.between(100, 700); }
  void enter(Function function) { enter_at(function, after_pause()); }
  void leave(Function function) { leave_at(function, after_pause()); }
  void enter_at(Function function, Time time) { add({now_ = time, Kind::enter, function}); }
  void leave_at(Function function, Time time) { add({now_ = time, Kind::leave, function}); }
  void count(Counter counter, std::uint64_t value) {
    add({.time = now_, .kind = Kind::counter, .counter = counter, .amount = value});
  }
  void message(Kind kind, std::uint32_t peer, std::uint32_t tag, std::uint64_t bytes, std::uint8_t request) {
    add({.time = now_, .kind = kind, .request = request, .peer = peer, .tag = tag, .amount = bytes});
  }
  void add(const Event& event) { events_.push_back(event); }

  const SolverPlan& plan_;
  std::uint32_t rank_;
  Segment segment_;
  Stage stage_;
  Noise noise_;
  Time now_;
  Time waited_for_late_sender_ = 0;
  std::vector<Event>& events_;
};

}  // namespace

std::span<const Event> Solver::events(std::uint32_t rank, const Segment& segment) {
  SolverRank run(plan_, rank, segment, events_);
  run.arrive();
  run.depart();
  if (!plan_.options().faults.empty()) {
    for (Event& event : events_) event.time = plan_.options().clock_of(rank, event.time);
  }
  return events_;
}

Arrival Solver::arrival(std::uint32_t rank, const Segment& segment) {
  return SolverRank(plan_, rank, segment, events_).arrive();
}

std::string_view Solver::faulty_function(FaultKind fault) const {
  return kFunctions[index_of(SolverPlan::faulty_function(fault))].name;
}

}  // namespace rankscope::synth
