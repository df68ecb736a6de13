#include "server/formats/paraver/thread.h"

#include <fmt/core.h>

#include <algorithm>

namespace rankscope::paraver {
namespace {

constexpr std::size_t kMostOpenCalls = 65535;
/// Extrae records up to 100 callers, each with its line.
constexpr std::size_t kMostDetails = 256;
/// Beyond so many that wait on one thread, the ends of launches go without their calls.
constexpr std::size_t kMostLaunchEnds = 1 << 20;

/// Extrae calls a stream "GPU-D1.S2", and before that "CUDA-D1.S2-node" or "CUDA-1.2-node". It counts from 1.
std::optional<std::uint32_t> device_of_stream(std::string_view name) {
  Fields fields(name);
  if (fields.take("OpenCL-")) return 0;
  if (!fields.take("GPU-") && !fields.take("CUDA-") && !fields.take("HIP-")) return std::nullopt;
  fields.take("D");
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(fields.number(), 1, INT32_MAX) - 1);
}

}  // namespace

bool threads_stand_alone(const Labels& labels) {
  return !labels.has_type(kMpiCollective) && std::ranges::none_of(labels.threads(), [](auto& name) {
    return device_of_stream(name).has_value();
  });
}

void Part::warn(WarningKind kind, std::string_view what) {
  Tally& tally = warnings[kind.name()];
  if (tally.count == 0) tally = {fmt::format("{} (first at {})", what, lines.place()), lines.offset()};
  ++tally.count;
}

Thread::Thread(Part& part, Who who)
    : part_(part),
      who_(who),
      device_(device_of_stream(part.labels.thread(who.index))),
      process_(part.sink.shared_process(
          {.rank = who.rank, .host = std::string(part.labels.node(part.header.tasks[who.rank].node))})) {
  std::string name(part.labels.thread(who.index));
  if (name.empty() || name.starts_with("THREAD "))
    name = part.header.tasks[who.rank].threads > 1 ? fmt::format("thread {}", who.thread) : "";
  const auto add_track = [&](std::string_view content, bool is_thread) {
    TrackInfo info{.process = process_, .name = name, .order = who.thread, .thread = who.thread};
    if (is_thread) {
      info.kind = is_stream() ? TrackKind::gpu : TrackKind::thread;
      info.device = device_;
      info.identity = who.index;
    } else {
      info.kind = TrackKind::other;
      info.name += fmt::format("{}{}", name.empty() ? "" : " ", content);
    }
    return part.sink.add_track(std::move(info), Arrival::any_order);
  };
  calls_ = add_track("calls", !part.has_only_states);
  states_ = add_track("states", part.has_only_states);
}

void Thread::add_state(Interval time, std::uint64_t state) {
  if (state == kIdleState || state == kNotCreatedState) return;
  if (state == kTracingDisabledState)
    part_.warn("missing_events", "tracing was switched off for a while, and that time counts as work");
  part_.sink.slot(states_, time, part_.vocabulary.state(state));
  life_ = hull_of(life_, time);
}

void Thread::add_events(Time time, const std::vector<Event>& events) {
  // What describes a call may stand before it on the line.
  for (const Event event : events) {
    if (use_of(event.type) == Use::call) open_or_close(time, event);
  }
  for (const Event event : events) {
    if (const Use use = use_of(event.type); use != Use::call) add_other(time, event, use);
  }
}

void Thread::open_or_close(Time time, Event event) {
  Stack& stack = stacks_[event.type];
  if (event.value == 0) {
    if (stack.too_deep > 0) {
      --stack.too_deep;
    } else if (stack.calls.empty()) {
      part_.warn("end_without_begin", "the end of a call has no begin and was dropped");
    } else {
      close(event.type, stack, time);
    }
  } else if (is_mpi(event.type) && !stack.calls.empty() && stack.calls.back().value == event.value) {
    part_.warn("leave_of_other_region", "an MPI call begins again inside itself, which was taken as its end");
    close(event.type, stack, time);
  } else if (stack.calls.size() == kMostOpenCalls) {
    part_.warn("stack_too_deep", "a call more than 65,535 deep is counted as part of its caller");
    ++stack.too_deep;
  } else {
    stack.calls.push_back({{time, time}, part_.vocabulary.call(event), event.value, opened_++});
    latest_ = &stack;
  }
}

void Thread::close(std::uint64_t type, Stack& stack, Time time) {
  if (!ended_.empty() && (ended_.back().time.end != time || ended_.size() == kMostOpenCalls)) report_ended();
  Call& call = ended_.emplace_back(std::move(stack.calls.back()));
  stack.calls.pop_back();
  call.time.end = time;
  // One inside another is how the library carries that out.
  if (type == kMpiCollective && stack.calls.empty()) report_collective(call);
  if (!launch_ends_.empty()) report_launches(call);
}

void Thread::report_ended() {
  std::ranges::sort(ended_, {}, &Call::serial);
  for (const Call& call : ended_)
    part_.sink.slot(calls_, call.time, call.function, part_.vocabulary.details(call.details));
  ended_.clear();
}

void Thread::add_other(Time time, Event event, Use use) {
  TraceSink& sink = part_.sink;
  switch (use) {
    case Use::increment:
      return sink.add_to_counter(counter(event.type), time,
                                 static_cast<double>(static_cast<std::int64_t>(event.value)));
    case Use::total:
      return sink.set_counter(counter(event.type), time, static_cast<double>(event.value));
    case Use::sample:
      return part_.warn("skipped_samples", "a level of a sampled stack was skipped");
    case Use::pid:
      if (event.value == 0) return;
      sink.info(calls_).pid = sink.info(states_).pid = static_cast<std::int64_t>(event.value);
      return;
    case Use::detail:
      if (event.value == 0) return;
      if (latest_ == nullptr || latest_->calls.empty() || latest_->calls.back().time.begin != time) break;
      if (auto& details = latest_->calls.back().details; details.size() < kMostDetails) {
        if (details.empty()) details.reserve(8);
        details.push_back(event);
      }
      return;
    case Use::marker:
      if (event == kBurstMode)
        part_.warn("missing_events", "calls were not recorded in burst mode, and their time counts as work");
      break;
    default:
      if (describe_collective(event, use) || event.value == 0) return;
  }
  sink.marker(at(time), part_.vocabulary.marker(event.type), part_.vocabulary.value_of(event));
}

CounterRef Thread::counter(std::uint64_t type) {
  const auto [found, is_new] = counters_.try_emplace(type);
  if (is_new) {
    found->second = part_.sink.add_counter({.name = part_.vocabulary.counter_name(type),
                                            .process = process_,
                                            .track = at(0).track,
                                            .accumulated = true});
  }
  return found->second;
}

bool Thread::describe_collective(Event event, Use use) {
  std::vector<Call>& open = stacks_[kMpiCollective].calls;
  if (open.empty()) return false;
  CollectiveFacts& facts = open.back().collective;
  if (event.value == 0) return true;
  if (use == Use::bytes_sent) facts.sent = event.value;
  if (use == Use::bytes_received) facts.received = event.value;
  if (use == Use::root) facts.is_root = true;
  if (use == Use::communicator) facts.communicator = event.value;
  return true;
}

void Thread::report_collective(const Call& call) {
  // Nothing tells which call completes a non-blocking one.
  const Meaning meaning = part_.sink.meaning(call.function);
  if (!is_collective_call(meaning) || !part_.labels.has_type(kMpiCollective)) return;
  const CollectiveFacts& facts = call.collective;
  const CollectiveKind kind = plain_kind(meaning.collective);
  // Extrae leaves out what the root puts into a reduction, and counts one block of an alltoall.
  const bool sends_as_much = kind == CollectiveKind::reduce || meaning.collective == CollectiveKind::alltoall;
  // It compares the root of a gather or scatter with the rank in the first communicator, whichever is used.
  const bool knows_root =
      kind == CollectiveKind::bcast || kind == CollectiveKind::reduce || facts.communicator == 1U;
  const std::vector<std::size_t>& firsts = part_.header.first_ranks;
  const std::uint64_t application = std::ranges::upper_bound(firsts, who_.rank) - firsts.begin() - 1;
  part_.sink.collective({.track = calls_,
                         .time = call.time,
                         // Groups that are told apart by their times get the numbers that follow.
                         .communicator = (application << 44) + (facts.communicator.value_or(0) << 20),
                         .communicator_name = facts.communicator
                                                  ? part_.vocabulary.communicator(*facts.communicator)
                                                  : TextRef::none,
                         .kind = meaning.collective,
                         .root = facts.is_root && knows_root ? process_ : ProcessRef::none,
                         .bytes_sent = sends_as_much ? std::max(facts.sent, facts.received) : facts.sent,
                         .bytes_received = facts.received,
                         .function = call.function,
                         .grouping = !facts.communicator ? Grouping::presumed
                                     : part_.is_excerpt  ? Grouping::declared
                                                         : Grouping::numbered});
}

void Thread::add_launch_end(Time time, std::uint64_t correlation) {
  if (launch_ends_.size() == kMostLaunchEnds) return report_launch(correlation, {at(time), {time, time}});
  launch_ends_.emplace(time, correlation);
  // The line of a launch follows the events of its time, among which its call may have ended.
  if (!ended_.empty()) report_launches(ended_.front());
}

void Thread::report_launches(const Call& call) {
  // Work is named by its begin, where the work before it may end.
  const Time last = is_stream() ? std::max(call.time.begin, call.time.end - 1) : call.time.end;
  auto end = launch_ends_.lower_bound(call.time.begin);
  for (; end != launch_ends_.end() && end->first <= last; end = launch_ends_.erase(end))
    report_launch(end->second, {at(end->first), call.time, call.function});
}

void Thread::report_launch(std::uint64_t correlation, const KnownEnd& end) {
  if (is_stream()) return part_.sink.launched_work(correlation, end);
  part_.sink.launch(correlation, end, TextRef::none);
}

void Thread::finish(Time end) {
  for (auto& [type, stack] : stacks_) {
    while (!stack.calls.empty()) {
      part_.warn("unclosed_slot", "a call never ends, and was closed where the trace ends");
      close(type, stack, std::max(end, stack.calls.back().time.begin));
    }
  }
  report_ended();
  for (const auto& [time, correlation] : launch_ends_) report_launch(correlation, {at(time), {time, time}});
  // A task also works before its first call and after its last, which only its states show.
  if (who_.thread == 0 && opened_ > 0 && life_ != kEmptyHull) part_.sink.info(calls_).life = life_;
}

}  // namespace rankscope::paraver
