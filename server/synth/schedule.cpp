#include "server/synth/schedule.h"

#include "common/error.h"

namespace rankscope::synth {

Schedule::Schedule(Program& program, const Options& options, const std::filesystem::path& folder)
    : folder_(folder), segment_count_(program.segment_count()) {
  const std::filesystem::path file = folder / "schedule";
  releases_.open(file, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  if (!releases_) fail_system("write in", folder_);
  std::filesystem::remove(file);

  for (const Fault& fault : options.faults) faults_.push_back({.kind = fault.kind, .process = fault.rank});
  Segment segment;
  for (; segment.index < segment_count_; ++segment.index) {
    segment.start = segment.release;
    run_segment(program, options.ranks, segment);
    releases_.write(reinterpret_cast<const char*>(&segment.release), sizeof(Time));
  }
  if (!releases_.flush()) fail_system("write in", folder_);
  for (FaultTruth& fault : faults_) {
    if (fault.kind == FaultKind::clock_skew) {
      fault.window.end = segment.release;
    } else {
      fault.function = program.faulty_function(fault.kind);
    }
  }
}

void Schedule::run_segment(Program& program, std::uint32_t ranks, Segment& segment) {
  Time latest = 0;  // These count from the segment's start, so that their sum stays small.
  Time sum = 0;
  Time waited_for_late_sender = 0;
  Time between_kernels = 0;
  std::uint32_t last_rank = 0;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const Arrival arrival = program.arrival(rank, segment);
    const Time elapsed = arrival.time - segment.start;
    if (elapsed > latest) last_rank = rank;
    latest = std::max(latest, elapsed);
    sum += elapsed;
    waited_for_late_sender += arrival.waited_for_late_sender;
    between_kernels += arrival.between_kernels;
  }
  segment.release = segment.start + latest + program.meeting_length(segment.index);

  for (FaultTruth& fault : faults_) {
    const Time delay = program.delay(fault.kind, segment.index);
    if (delay == 0) continue;
    if (fault.added == 0) fault.window.begin = segment.start;
    fault.window.end = segment.release;
    fault.added += delay;
    if (fault.kind == FaultKind::late_sender) {
      fault.lost += waited_for_late_sender;
    } else if (fault.kind == FaultKind::short_kernels || fault.kind == FaultKind::host_sync) {
      fault.lost += between_kernels;
    } else if (is_on_all_ranks(fault.kind)) {
      fault.lost += delay * ranks;
    } else if (fault.process == last_rank) {
      fault.lost += latest * ranks - sum;
    }
  }
}

void Schedule::for_each_segment(const std::function<void(const Segment&)>& visit) {
  releases_.seekg(0);
  for (Segment segment; segment.index < segment_count_; ++segment.index) {
    segment.start = segment.release;
    if (!releases_.read(reinterpret_cast<char*>(&segment.release), sizeof(Time)))
      fail_system("read in", folder_);
    visit(segment);
  }
}

}  // namespace rankscope::synth
