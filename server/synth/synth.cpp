#include "server/synth/synth.h"

#include <algorithm>
#include <cmath>

#include "common/destination.h"
#include "common/error.h"
#include "common/staging.h"
#include "server/synth/solver.h"
#include "server/synth/training.h"
#include "server/synth/writers.h"

namespace rankscope::synth {
namespace {

namespace fs = std::filesystem;

/// Whether a format writes an event for this one of the solver.
bool is_written(const Event& event, Format format) {
  if (format == Format::otf2 || event.kind == Event::Kind::send || event.kind == Event::Kind::receive)
    return true;
  return event.kind <= Event::Kind::leave && kFunctions[index_of(event.function)].role != RegionKind::phase;
}

/// The events or samples of one rank in a run without faults and noise.
double events_of_rank(Options options, std::uint64_t steps) {
  options.steps = steps;
  options.noise = 0;
  options.faults.clear();
  std::uint64_t events = 0;
  if (options.format == Format::chrome) {
    Training training(options);
    for (const Operation& operation : training.operations(0, {}))
      events += operation.correlation != 0 ? 2 : 1;
    return static_cast<double>(events * steps);
  }
  Solver solver(options);
  Segment segment;
  for (; segment.index < solver.segment_count(); ++segment.index) {
    segment.start = segment.release;
    segment.release = solver.arrival(0, segment).time + solver.meeting_length(segment.index);
    for (const Event& event : solver.events(0, segment)) events += is_written(event, options.format) ? 1 : 0;
  }
  if (options.format != Format::hpctoolkit) return static_cast<double>(events);
  return static_cast<double>(segment.release) / static_cast<double>(options.sample_period);
}

std::uint64_t steps_for_events(const Options& options) {
  constexpr std::uint64_t kTrialSteps = 10;
  const double fixed = events_of_rank(options, 0);
  const double per_step = (events_of_rank(options, kTrialSteps) - fixed) / kTrialSteps;
  const double wanted = static_cast<double>(*options.events) / options.ranks;
  return static_cast<std::uint64_t>(std::max(1.0, std::ceil((wanted - fixed) / per_step)));
}

fs::path make_empty_folder(const fs::path& named) {
  StagingFolder::sweep(named);
  fs::path folder = Destination(named, {.name = "synthetic run", .is_folder = true}).path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(ErrorCode::system, "cannot make the folder {}: {}", named.string(), error.message());
  return folder;
}

}  // namespace

Truth synthesise(const fs::path& folder, Options options) {
  if (options.events) options.steps = steps_for_events(options);
  settle(options);
  // It is built inside the folder, which may be the working folder or a disk of its own.
  const fs::path place = make_empty_folder(folder);
  const StagingFolder staging(place / "truth.json", false);
  Truth truth{.options = std::move(options)};
  constexpr std::array kWriters = {write_otf2, write_chrome, write_paje, write_hpctoolkit};  // By Format.
  kWriters[static_cast<std::size_t>(truth.options.format)](staging.path(), truth);
  write_truth(truth, staging.path() / "truth.json");
  for (const fs::directory_entry& draft :
       std::vector(fs::directory_iterator(staging.path()), fs::directory_iterator())) {
    Destination(place / draft.path().filename(), {.name = "synthetic run", .is_folder = draft.is_directory()})
        .publish(draft);
  }
  return truth;
}

}  // namespace rankscope::synth
