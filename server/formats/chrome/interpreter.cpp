#include "server/formats/chrome/interpreter.h"

#include <fmt/core.h>

#include "common/error.h"
#include "server/formats/chrome/exported.h"
#include "server/formats/input/numbers.h"

namespace rankscope::chrome {

Interpreter::Interpreter(InputStream& input, FilePlace file, TraceSink& sink)
    : input_(input), file_(std::move(file)), sink_(sink), threads_(sink), async_(sink), gpu_(sink) {}

void Interpreter::run() {
  Document document(input_, &sink_);
  if (!document.find_events()) {
    fail(ErrorCode::corrupt, "{} has changed while it was being opened; try again", input_.path());
  }
  if (document.header().has_facts) return read_export(document, file_.index, sink_);
  // Damage that is known already would be reported twice.
  const Replay replay = input_.damage().empty()
                            ? replay_stripes(sink_, [this](const ParsedEvent& parsed) { read_event(parsed); })
                            : Replay();
  if (replay.header) return finish(*replay.header);
  if (replay.resume_at > 0) document.seek_event(replay.resume_at, UINT64_MAX);
  for (Event event; document.next(event);) {
    ShapeFacts facts;
    if (const auto times = read_times(event, document))
      read_event({event, *times, document.event_offset(), facts});
  }
  finish(document.header());
}

// Small results that pass through memory stall the processor, so all that is frequent is one function.
[[gnu::flatten]] void Interpreter::read_event(const ParsedEvent& parsed) {
  parsed_ = &parsed;
  event_ = &parsed.members;
  const char phase = event_->phase();
  if (phase == 'M') return threads_.read_metadata(*event_);
  time_ = parsed.times.time;
  if (parsed.facts.thread == nullptr)
    parsed.facts = {&threads_.thread_of(*event_), slot_kind_of(event_->cat.scalar()),
                    frames_recording(*event_)};
  thread_ = parsed.facts.thread;
  note_time(time_);
  read_timed_event(phase);
}

void Interpreter::read_timed_event(char phase) {
  switch (phase) {
    case 'X':
      return add_complete(parsed_->times.end);
    case 'B':
      sink_.enter(threads_.track_of(*thread_), time_, slot_function(),
                  attributes(threads_.track_of(*thread_)));
      return add_bound_flows();
    case 'E':
      return sink_.leave(threads_.track_of(*thread_), time_, attributes(threads_.track_of(*thread_)));
    case 'i':
    case 'I':
    case 'R':
    case 'n':
    case 'T':
    case 'p':
      return add_instant();
    case 'C':
      return add_counters();
    case 'b':
    case 'S':
      return add_async(true);
    case 'e':
    case 'F':
      return add_async(false);
    case 's':
    case 't':
    case 'f':
      return add_flow(phase);
    default:
      return;
  }
}

void Interpreter::add_complete(Time end) {
  if (end == EventTimes::kDropped) return;
  if (end != TraceSink::kOpenEnd) note_time(end);
  const FunctionRef function = slot_function();
  const TrackRef track = threads_.track_of(*thread_);
  sink_.slot(track, {time_, end}, function, attributes(track));
  // GPU work is joined to its launches where the markers are kept.
  if (end != TraceSink::kOpenEnd && sink_.takes(TrackRef::none)) record_for_gpu({time_, end}, function);
  add_bound_flows();
}

void Interpreter::record_for_gpu(Interval time, FunctionRef function) {
  GpuTraceCall call{thread_->track, time, function, functions_[static_cast<std::size_t>(function)].meaning};
  const bool is_work = slot_kind_ == SlotKind::kernel || slot_kind_ == SlotKind::copy;
  if (!is_work && is_on_gpu(slot_kind_)) return;
  if (threads_.has_xla_device()) {
    call.correlation = count_in(event_->xla_correlation);
  } else if (is_work || slot_kind_ == SlotKind::runtime_call) {
    call.correlation = count_in(event_->correlation);
  }
  const bool communicates = GpuRecorder::communicates(call.meaning);
  if (!communicates && !call.correlation) return;
  const CommunicationFacts facts = communicates && event_->describes_communication
                                       ? communication_facts(event_->args, sink_)
                                       : CommunicationFacts();
  is_work ? gpu_.add_gpu_work(call, name(), facts) : gpu_.add_host_call(call, name(), facts);
}

void Interpreter::add_instant() {
  const std::string_view scope = event_->scope.scalar();
  const ArrowEnd where = scope == "g" ? ArrowEnd{time_}
                         : scope == "p"
                             ? ArrowEnd{.time = time_, .process = threads_.ref_of(*thread_->process)}
                             : place();
  sink_.marker(where, label(), attributes());
}

[[gnu::noinline]] void Interpreter::add_counters() {
  for_each_member(event_->args, [&](std::string_view member, Json text) {
    const auto value = parse_finite(text.scalar());
    if (!value) {
      return sink_.warn("bad_value",
                        fmt::format("a counter's value is no number and was skipped (first at {})",
                                    input_.place(parsed_->offset)));
    }
    key_.assign(thread_->process->pid)
        .append(event_->name.text)
        .append(event_->id.whole())
        .append(1, '"')
        .append(member);
    std::optional<CounterRef>& counter = counters_[key_];
    if (!counter) {
      std::string title(name());
      if (!event_->id.absent()) title += fmt::format("[{}]", event_->id.string());
      if (member != "value" && member != title) unescape(member, title += ' ');
      counter = sink_.add_counter({.name = title, .process = threads_.ref_of(*thread_->process)});
    }
    sink_.set_counter(*counter, time_, *value);
  });
}

[[gnu::noinline]] void Interpreter::add_async(bool begins) {
  const bool named = begins || !event_->name.scalar().empty();
  threads_.ref_of(*thread_->process);
  async_.add(
      {group_key(false).low, time_, attributes(), named ? sink_.function(name()) : FunctionRef::none, begins},
      *thread_->process, event_->cat.string());
}

void Interpreter::add_flow(char phase) {
  threads_.track_of(*thread_);
  if (!sink_.takes(TrackRef::none)) return;  // Flows are kept with the markers.
  if (const auto correlation = phase == 't' ? std::nullopt : launch_flow_id(*event_)) {
    const KnownEnd end{place(), {time_, time_}};
    return phase == 's' ? sink_.launch(*correlation, end, label()) : sink_.launched_work(*correlation, end);
  }
  const LinkKey key = group_key(true);
  if (phase != 's') sink_.link_end(key, place(), {.kind = ArrowKind::flow});
  if (phase != 'f') sink_.link_start(key, place(), {.kind = ArrowKind::flow, .label = label()});
}

void Interpreter::add_bound_flows() {
  if (event_->bind_id.absent()) return;
  const LinkKey key = link_key(event_->bind_id.whole(), 1);
  if (event_->flow_in.text == "true") sink_.link_end(key, place(), {.kind = ArrowKind::flow});
  if (event_->flow_out.text == "true") sink_.link_start(key, place(), {.kind = ArrowKind::flow});
}

void Interpreter::finish(const FileHeader& header) {
  if (header.has_samples) {
    sink_.warn("skipped_samples",
               fmt::format("the sampled stacks in \"samples\" of {} are not read", input_.path()));
  }
  if (header.has_system_trace) {
    sink_.warn("skipped_system_trace",
               fmt::format("the kernel's events in \"systemTraceEvents\" of {} are not read", input_.path()));
  }
  if (activity_.empty()) {
    sink_.warn("no_events", fmt::format("{} holds no timed event", input_.path()));
  } else {
    const Activity::Verdict verdict = activity_.verdict();
    async_.finish(verdict.real.end, input_.path());
    sink_.place_part(header.base, header.origin_at_zero ? 0 : activity_.earliest());
    verdict.report(recorded_, input_, sink_);
  }
  if (header.rank) file_.rank = header.rank;
  file_.host = header.host;
  const ProcessRef process = threads_.finish(file_);
  gpu_.finish({process, header.has_one_group});
  sink_.describe_recording(
      {input_.path(), file_.rank, header.ranks_in_job, first_step_.second, last_step_.second});
}

[[gnu::noinline]] std::string_view Interpreter::name() {
  const std::string_view raw = event_->name.scalar();
  if (raw.empty()) return "(unnamed)";
  if (raw.find('\\') == std::string_view::npos) return raw;
  name_.clear();
  // Kineto leaves backslashes as they are, and torch\nn\functional.py happens to be valid JSON.
  unescape(raw, name_,
           event_->cat.scalar() == "python_function" && raw.find(".py(") != std::string_view::npos);
  return name_;
}

TextRef Interpreter::label() {
  TextRef& label = parsed_->facts.label;
  if (label == TextRef::none) label = sink_.text(name());
  return label;
}

/// Also notes what the slot says of its function and thread.
FunctionRef Interpreter::slot_function() {
  slot_kind_ = parsed_->facts.kind;
  if (thread_->process->is_xla_gpu && slot_kind_ == SlotKind::host)
    slot_kind_ = xla_slot_kind(*thread_, name());
  FunctionRef& function = parsed_->facts.function;
  if (function == FunctionRef::none) function = sink_.function(name());
  const auto index = static_cast<std::size_t>(function);
  if (index >= functions_.size()) functions_.resize(index + 1);
  KnownFunction& known = functions_[index];
  if (const unsigned bit = 1U << static_cast<unsigned>(slot_kind_); (known.kinds & bit) == 0) {
    known.kinds |= bit;
    sink_.describe(function, {hints_of(slot_kind_)});
    known.meaning = sink_.meaning(function);
  }
  if (known.meaning.role == Role::step && !is_on_gpu(slot_kind_)) {
    thread_->runs_steps = true;
    if (time_ < first_step_.first) first_step_ = {time_, std::string(name())};
    if (time_ > last_step_.first) last_step_ = {time_, std::string(name())};
  }
  thread_->has_host_work |= slot_kind_ == SlotKind::host || slot_kind_ == SlotKind::runtime_call;
  thread_->has_gpu_work |= is_on_gpu(slot_kind_);
  return function;
}

AttributesRef Interpreter::attributes(TrackRef track) {
  if (parsed_->attributes != AttributesRef::none) return parsed_->attributes;
  return event_->has_attributes() && sink_.takes(track) ? sink_.attributes(event_->args.text)
                                                        : AttributesRef::none;
}

[[gnu::noinline]] LinkKey Interpreter::group_key(bool with_name) {
  key_.assign(event_->cat.scalar()).push_back('"');
  if (with_name) key_.append(event_->name.scalar()).push_back('"');
  if (const Json local = event_->id2["local"]; !local.absent()) {
    key_.append(local.whole()).append(1, '"').append(thread_->process->pid);
  } else {
    key_.append((event_->id2.absent() ? event_->id : event_->id2["global"]).whole());
  }
  return link_key(key_);
}

void Interpreter::note_time(Time time) {
  activity_.add(time, time_ == 0, parsed_->offset);
  if (!parsed_->facts.frames_recording) recorded_ = hull_of(recorded_, {time, time});
  thread_->latest = std::max(thread_->latest, time);
}

}  // namespace rankscope::chrome
