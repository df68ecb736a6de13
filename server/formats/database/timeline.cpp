#include "server/formats/database/timeline.h"

#include <algorithm>

#include "common/error.h"

namespace rankscope::database {
namespace {

MeaningHints hints_of(SlotKind kind) {
  switch (kind) {
    case SlotKind::idle:
      return {.role = Role::idle};
    case SlotKind::lock:
      return {.role = Role::lock};
    case SlotKind::bookkeeping:
      return {.role = Role::annotation};
    case SlotKind::kernel:
      return {.gpu_role = Role::kernel};
    case SlotKind::copy:
      return {.gpu_role = Role::copy};
    case SlotKind::gpu_wait:
      return {.role = Role::gpu_synchronisation, .gpu_role = Role::gpu_synchronisation};
    default:
      return {};
  }
}

GpuTraceCall recorded(const Process& process, TrackRef track, Interval time, const Function& function,
                      std::int64_t correlation) {
  GpuTraceCall call{track, {time.begin, std::max(time.begin, time.end)}, function.ref, function.meaning};
  if (correlation != 0)
    call.correlation = static_cast<std::uint64_t>(correlation) ^ process.number
                                                                     << TraceSink::kCorrelationBits;
  return call;
}

bool has_events(const Process& process) { return process.ref != ProcessRef::none; }

}  // namespace

std::optional<std::uint32_t> as_rank(std::optional<std::int64_t> number) {
  if (!number || *number < 0 || *number > INT32_MAX) return std::nullopt;
  return static_cast<std::uint32_t>(*number);
}

Timeline::Timeline(TraceDatabase& database, FilePlace place, std::size_t files, TraceSink& sink)
    : database_(database), place_(std::move(place)), files_(files), sink_(sink), events_(database, sink) {}

Process& Timeline::process(std::int64_t key) {
  if (const auto found = processes_.find(key); found != processes_.end()) return found->second;
  return processes_.emplace(key, Process{.number = processes_.size(), .recorder = GpuRecorder(sink_)})
      .first->second;
}

ProcessRef Timeline::ref_of(Process& process) {
  if (!has_events(process)) process.ref = sink_.add_process({});
  return process.ref;
}

TrackRef Timeline::thread(Process& process, std::int64_t tid) {
  const auto [found, is_new] = process.threads.try_emplace(tid);
  if (is_new) found->second = sink_.add_track({.process = ref_of(process), .tid = tid}, Arrival::any_order);
  return found->second;
}

TrackRef Timeline::stream(Process& process, std::int64_t device, std::int64_t stream) {
  const auto [found, is_new] = process.streams.try_emplace({device, stream});
  if (!is_new) return found->second;
  return found->second = sink_.add_track({.process = ref_of(process),
                                          .name = fmt::format("GPU {} stream {}", device, stream),
                                          .kind = TrackKind::gpu,
                                          .tid = stream,
                                          .device = as_rank(device)},
                                         Arrival::any_order);
}

std::uint32_t Timeline::recording_of(const Process& process) const {
  // A rank that was not known before the file was read has not been counted, so it takes a number of its own.
  return process.rank == place_.rank ? place_.recording : static_cast<std::uint32_t>(files_ + place_.index);
}

Function Timeline::function(const std::optional<std::string_view>& name, SlotKind kind,
                            FunctionRef* remembered) {
  if (!name) {
    sink_.warn("unknown_name",
               fmt::format("the name of a call is missing from its file (first in {})", database_.name()));
  }
  const std::string_view text = !name || name->empty() ? "(unnamed)" : *name;
  const bool is_known = remembered != nullptr && *remembered != FunctionRef::none;
  const FunctionRef function = is_known ? *remembered : sink_.function(text);
  // The sink counts each use of a name that it must cut.
  if (remembered != nullptr && text.size() <= kMaxNameBytes) *remembered = function;
  const auto index = static_cast<std::size_t>(function);
  if (index >= functions_.size()) functions_.resize(index + 1);
  KnownFunction& known = functions_[index];
  if (const unsigned bit = 1U << static_cast<unsigned>(kind); (known.kinds & bit) == 0) {
    known.kinds |= bit;
    sink_.describe(function, {hints_of(kind)});
    known.meaning = sink_.meaning(function);
  }
  return {function, known.meaning, text};
}

std::optional<Interval> Timeline::interval(const std::optional<Time>& begin, const std::optional<Time>& end) {
  if (begin && end && is_valid_time(*begin) && is_valid_time(*end)) return Interval{*begin, *end};
  sink_.warn("bad_time", fmt::format("an event has no time, or none within 146 years, and was dropped (first "
                                     "in {})",
                                     database_.name()));
  return std::nullopt;
}

AttributesRef Timeline::take_attributes(TrackRef track, AttributesRef stored) {
  if (attributes_.unfinished().empty()) return stored;
  if (!sink_.takes(track)) attributes_.resume({});
  return attributes_.take(sink_);
}

void Timeline::add_slot(TrackRef track, Interval time, const Function& function, AttributesRef stored) {
  note_time(time.begin);
  sink_.slot(track, time, function.ref, take_attributes(track, stored));
  if (function.meaning.role != Role::step) return;
  if (time.begin < first_step_.first) first_step_ = {time.begin, std::string(function.name)};
  if (time.begin > last_step_.first) last_step_ = {time.begin, std::string(function.name)};
}

void Timeline::add(Process& process, const RowEvent& event, const FactsOf& facts_of) {
  using Use = RowEvent::Use;
  if (event.use == Use::thread_name) {
    process.thread_names[event.line] = event.name.value_or("");
    return;
  }
  std::optional<Interval> time = interval(event.begin, event.end);
  if (!time) return;
  const TrackRef track =
      event.device ? stream(process, *event.device, event.line) : thread(process, event.line);
  if (event.use == Use::marker)
    return add_marker({time->begin, track}, event.name.value_or(""), event.attributes);
  if (event.use == Use::open_slot) time->end = TraceSink::kOpenEnd;
  const Function named = function(event.name, event.kind, event.function);
  const bool has_facts = facts_of && event.use == Use::call && GpuRecorder::communicates(named.meaning);
  const CommunicationFacts facts = has_facts ? facts_of(track, named) : CommunicationFacts();
  add_slot(track, *time, named, event.attributes);
  if (!sink_.takes(TrackRef::none)) return;  // The share that keeps the markers joins the launches.
  const GpuTraceCall call = recorded(process, track, *time, named, event.correlation);
  if (event.use == Use::call) process.recorder.add_host_call(call, named.name, facts);
  if (event.use == Use::gpu_work) process.recorder.add_gpu_work(call, named.name);
}

void Timeline::end_gpu_work() {
  for (auto& [key, process] : processes_) process.recorder.end_gpu_work();
}

void Timeline::add_marker(const ArrowEnd& place, std::string_view name, AttributesRef stored) {
  note_time(place.time);
  sink_.marker(place, sink_.text(name), take_attributes(TrackRef::none, stored));
}

/// The rank in the file's name is that of its only process, or else of the only one that uses a GPU.
void Timeline::take_rank_from_name() {
  std::vector<Process*> candidates;
  for (auto& [key, process] : processes_) {
    if (has_events(process) && process.rank) return;
    if (has_events(process)) candidates.push_back(&process);
  }
  if (candidates.size() > 1) std::erase_if(candidates, [](Process* one) { return one->streams.empty(); });
  if (candidates.size() == 1) candidates[0]->rank = place_.rank;
}

void Timeline::finish_process(Process& process, std::int64_t key) {
  ProcessInfo& info = sink_.info(process.ref);
  info = {.rank = process.rank, .host = process.host, .recording = recording_of(process)};
  if (!process.rank) {
    // Launchers and data loaders follow the processes that use a GPU.
    info.key = fmt::format("{} {} {}", process.streams.empty() ? 1 : 0, place_.index, key);
    info.name = process.program.empty() ? fmt::format("pid {}", process.pid)
                                        : fmt::format("{} pid {}", process.program, process.pid);
    if (!place_.alone) info.name += " in " + place_.name;
  }
  std::int64_t order = 1;
  for (const auto& [tid, track] : process.threads) {
    TrackInfo& thread = sink_.info(track);
    const std::string& name = process.thread_names[tid];
    thread.name = name.empty() ? fmt::format("thread {}", tid) : fmt::format("thread {} ({})", tid, name);
    thread.order = tid == process.pid ? 0 : order++;
    thread.pid = process.pid;
  }
  for (const auto& [place, track] : process.streams) {
    sink_.info(track).order = order++;
    sink_.info(track).pid = process.pid;
  }
  process.recorder.finish({process.ref, process.ranks_in_job == 2U});
}

void Timeline::describe_recording() {
  RecordingInfo recording{
      .file = database_.name(), .first_step = first_step_.second, .last_step = last_step_.second};
  for (const auto& [key, process] : processes_) {
    if (!has_events(process) || !process.rank) continue;
    recording.several_ranks.push_back(*process.rank);
    recording.ranks_in_job = std::max(recording.ranks_in_job, process.ranks_in_job);
  }
  if (recording.several_ranks.size() == 1) recording.rank = std::exchange(recording.several_ranks, {})[0];
  sink_.describe_recording(std::move(recording));
}

void Timeline::finish(Time base) {
  if (earliest_ == kTimeLimit) earliest_ = earliest_counter_;
  if (earliest_ != kTimeLimit) {
    sink_.place_part(base, earliest_);
  } else if (place_.alone && !database_.damage().empty()) {
    fail(ErrorCode::corrupt, "{}, and none of its events can be read; copy or export it again",
         database_.damage());
  } else {
    sink_.warn("no_events", fmt::format("{} holds no traced call and no GPU work", database_.name()));
  }
  take_rank_from_name();
  for (auto& [key, process] : processes_) {
    if (has_events(process)) finish_process(process, key);
  }
  describe_recording();
}

}  // namespace rankscope::database
