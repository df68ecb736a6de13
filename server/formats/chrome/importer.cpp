#include "server/formats/chrome/importer.h"

#include <fmt/core.h>

#include "common/error.h"
#include "server/formats/chrome/exported.h"

namespace rankscope::chrome {
namespace {

/// `ts` and `dur` are microseconds.
bool parse_time(Json value, FineTime& time) { return parse_decimal(value.scalar(), 3, time); }

}  // namespace

Importer::Importer(InputStream& input, FileRole file, TraceSink& sink)
    : input_(input),
      file_(std::move(file)),
      sink_(sink),
      document_(input, &sink),
      threads_(sink),
      async_(sink),
      collectives_(file_.cycle) {}

void Importer::run() {
  if (!document_.find_events()) {
    fail(ErrorCode::corrupt, "{} has changed while it was being opened; try again", input_.path());
  }
  if (document_.header().has_facts) return read_export(document_, file_.index, sink_);
  while (document_.next(event_)) read_event();
  finish();
}

void Importer::read_event() {
  const char phase = event_.phase();
  if (phase == 'M') return threads_.read_metadata(event_);
  if (event_.ph.absent()) {
    if (!event_.ts.absent() || !event_.name.absent())
      document_.warn("skipped_phase", "an event has no phase and was skipped");
    return;
  }
  time_ = parse_time(event_.ts, exact_time_) ? exact_time_.rounded() : kTimeLimit;
  if (!is_valid_time(time_)) {
    return document_.warn("bad_time",
                          "an event has no ts, or one that is no time within 146 years, and was dropped");
  }
  thread_ = &threads_.thread_of(event_);
  note_time(time_);
  read_timed_event(phase);
}

void Importer::read_timed_event(char phase) {
  switch (phase) {
    case 'X':
      return add_complete();
    case 'B':
      sink_.enter(threads_.track_of(*thread_), time_, slot_function(), attributes());
      return add_bound_flows();
    case 'E':
      return sink_.leave(threads_.track_of(*thread_), time_, attributes());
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
      document_.warn("skipped_phase",
                     fmt::format("an event of a phase that is not shown, such as {}, was skipped",
                                 event_.ph.text.substr(0, 20)));
  }
}

void Importer::add_complete() {
  Time end = TraceSink::kOpenEnd;
  if (!event_.dur.scalar().empty()) {
    FineTime length;
    const bool parsed = parse_time(event_.dur, length);
    if (parsed && length.whole < 0) {
      document_.warn("negative_duration", "a negative dur was taken as 0");
      length = {};
    }
    end = exact_time_.plus(length).rounded();
    if (!parsed || !is_valid_time(length.whole) || !is_valid_time(end)) {
      return document_.warn("bad_time",
                            "an event has a dur that is no time within 146 years, and was dropped");
    }
    note_time(end);
  }
  const FunctionRef function = slot_function();
  sink_.slot(threads_.track_of(*thread_), {time_, end}, function, attributes());
  if (traits_[static_cast<std::size_t>(function)]->is_collective && end != TraceSink::kOpenEnd) {
    add_collective({time_, end}, function);
  }
  add_bound_flows();
}

void Importer::add_collective(Interval time, FunctionRef function) {
  // Other categories are projections of a range on the GPU, or of producers that tell nothing of groups.
  const std::string_view category = event_.cat.scalar();
  if (work_of(category) != Work::gpu && category != "user_annotation" && category != "cpu_op" &&
      category != "Operator")
    return;
  const auto share = collectives_.share_of(name(), event_.args, document_.header().process_groups);
  if (!share) return;
  sink_.collective({.track = thread_->track,
                    .time = time,
                    .communicator = share->group,
                    .communicator_name = sink_.text(share->group_name),
                    .operation = sink_.text(share->operation),
                    .bytes_sent = share->bytes_sent,
                    .bytes_received = share->bytes_received,
                    .function = function,
                    .sequence = share->sequence});
}

void Importer::add_instant() {
  const std::string_view scope = event_.scope.scalar();
  const ArrowEnd where = scope == "g" ? ArrowEnd{time_}
                         : scope == "p"
                             ? ArrowEnd{.time = time_, .process = threads_.ref_of(*thread_->process)}
                             : place();
  sink_.marker(where, sink_.text(name()), attributes());
}

void Importer::add_counters() {
  for_each_member(event_.args, [&](std::string_view member, Json text) {
    const auto value = parse_finite(text.scalar());
    if (!value) return document_.warn("bad_value", "a counter's value is no number and was skipped");
    key_.assign(thread_->process->pid)
        .append(event_.name.text)
        .append(event_.id.whole())
        .append(1, '"')
        .append(member);
    std::optional<CounterRef>& counter = counters_[key_];
    if (!counter) {
      std::string title(name());
      if (!event_.id.absent()) title += fmt::format("[{}]", event_.id.string());
      if (member != "value" && member != title) unescape(member, title += ' ');
      counter = sink_.add_counter({.name = title, .process = threads_.ref_of(*thread_->process)});
    }
    sink_.set_counter(*counter, time_, *value);
  });
}

void Importer::add_async(bool begins) {
  const bool named = begins || !event_.name.scalar().empty();
  threads_.ref_of(*thread_->process);
  async_.add(
      {group_key(false).low, time_, attributes(), named ? sink_.function(name()) : FunctionRef::none, begins},
      *thread_->process, event_.cat.scalar());
}

void Importer::add_flow(char phase) {
  const LinkKey key = group_key(true);
  if (phase != 's') sink_.link_end(key, place(), {.kind = ArrowKind::flow});
  if (phase != 'f') sink_.link_start(key, place(), {.kind = ArrowKind::flow, .label = sink_.text(name())});
}

void Importer::add_bound_flows() {
  if (event_.bind_id.absent()) return;
  const LinkKey key = link_key(event_.bind_id.whole(), 1);
  if (event_.flow_in.text == "true") sink_.link_end(key, place(), {.kind = ArrowKind::flow});
  if (event_.flow_out.text == "true") sink_.link_start(key, place(), {.kind = ArrowKind::flow});
}

void Importer::finish() {
  const FileHeader& header = document_.header();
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
    const Interval focus = overlap_of(verdict.real, recorded_);
    sink_.focus(focus.length() > 0 ? focus : verdict.real);
    if (verdict.absurd > 0) {
      sink_.warn(
          "absurd_time",
          fmt::format("timestamps lie up to {} from the rest; they are kept, but the view opens on the real "
                      "activity (first at {})",
                      readable_duration(verdict.farthest), input_.place(verdict.offset)),
          verdict.absurd);
    }
  }
  if (header.rank) file_.rank = header.rank;
  file_.host = header.host;
  threads_.finish(file_);
}

std::string_view Importer::name() {
  const std::string_view raw = event_.name.scalar();
  if (raw.empty()) return "(unnamed)";
  if (raw.find('\\') == std::string_view::npos) return raw;
  name_.clear();
  // Kineto leaves backslashes as they are, and torch\nn\functional.py happens to be valid JSON.
  unescape(raw, name_,
           event_.cat.scalar() == "python_function" && raw.find(".py(") != std::string_view::npos);
  return name_;
}

/// Also notes what the slot says of its function and thread.
FunctionRef Importer::slot_function() {
  const Work work = work_of(event_.cat.scalar());
  const FunctionRef function = sink_.function(name());
  const auto index = static_cast<std::size_t>(function);
  if (index >= traits_.size()) traits_.resize(index + 1);
  std::optional<NameTraits>& traits = traits_[index];
  if (!traits) {
    traits = traits_of(name(), work);
    collectives_.note_name(name());
    if (traits->category) sink_.describe(function, {.category = traits->category});
  }
  thread_->runs_steps |= traits->is_step;
  thread_->has_host_work |= work == Work::host;
  thread_->has_gpu_work |= work != Work::host && work != Work::bookkeeping;
  return function;
}

AttributesRef Importer::attributes() {
  const std::string_view text = event_.args.text;
  if (!event_.args.is_object() || *after_space(text.data() + 1) == '}') return AttributesRef::none;
  return sink_.attributes(text);
}

LinkKey Importer::group_key(bool with_name) {
  key_.assign(event_.cat.scalar()).push_back('"');
  if (with_name) key_.append(event_.name.scalar()).push_back('"');
  if (const Json local = event_.id2["local"]; !local.absent()) {
    key_.append(local.whole()).append(1, '"').append(thread_->process->pid);
  } else {
    key_.append((event_.id2.absent() ? event_.id : event_.id2["global"]).whole());
  }
  return link_key(key_);
}

void Importer::note_time(Time time) {
  activity_.add(time, time_ == 0, document_.event_offset());
  if (!frames_recording(event_)) recorded_ = hull_of(recorded_, {time, time});
  thread_->latest = std::max(thread_->latest, time);
}

}  // namespace rankscope::chrome
