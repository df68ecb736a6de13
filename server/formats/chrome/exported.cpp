#include "server/formats/chrome/exported.h"

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "server/formats/facts/facts.h"
#include "server/formats/input/numbers.h"

namespace rankscope::chrome {
namespace {

/// A track has either calls, which come by begin and outermost first, or samples.
struct ExportedTrack {
  TrackRef ref;
  std::vector<Time> open_ends;
  bool has_calls = false;
  bool has_samples = false;
};

class ExportReader {
 public:
  ExportReader(Document& document, std::size_t file, TraceSink& sink)
      : document_(document), file_(file), sink_(sink) {}

  void run() {
    while (document_.next(event_)) {
      if (!read_event())
        document_.warn("damaged_event", "an event is not as `rankscope export` writes them, and was dropped");
    }
    for (auto& [place, open] : tracks_) {
      while (!open.open_ends.empty()) leave(open);
    }
    whole_.report(sink_);
    sink_.place_part(0, 0);
  }

 private:
  /// These return whether the event was understood.
  bool read_event() {
    const auto pid = parse_integer(event_.pid.whole());
    const auto tid = parse_integer(event_.tid.whole());
    if (!pid || !tid) return false;
    pid_ = static_cast<std::uint32_t>(*pid);
    tid_ = static_cast<std::uint32_t>(*tid);
    if (event_.phase() == 'M') return read_metadata(event_.name.scalar());
    const auto time = time_in(event_.ts);
    if (!time) return false;
    switch (event_.phase()) {
      case 'X':
        return read_slot(*time);
      case 'C':
        return read_counter_value(*time);
      case 'i':
        sink_.marker({*time, track(pid_, tid_).ref, process(pid_)}, sink_.text(event_.name.string()),
                     attributes());
        return true;
      case 's':
        return read_arrow();
      default:
        return event_.phase() == 'f';  // Its start has all the facts.
    }
  }

  bool read_metadata(std::string_view what) {
    if (what == kArrowFacts) return read_arrow();
    if (what == kCollectiveFacts) return read_member();
    if (what == kStackFacts) return read_stack();
    if (what == kSampleFacts) return read_samples();
    const std::string_view facts = event_.args["facts"].text;
    if (what == "process_name") return pid_ != kNoPid && read_process(facts, sink_.info(process(pid_)));
    if (what == "thread_name") return read_facts(facts, sink_.info(track(pid_, tid_).ref));
    if (what == kFunctionFacts) return read_function(facts);
    if (what == kCounterFacts) return read_facts(facts, sink_.info(counter(event_.args["name"])));
    return what == kTraceFacts && read_facts(facts, whole_);
  }

  bool read_process(std::string_view facts, ProcessInfo& info) const {
    if (!read_facts(facts, info)) return false;
    info.key = key_of(pid_);
    return true;
  }

  bool read_stack() {
    StackFacts stack;
    if (!read_facts(event_.args.text, stack) || !stacks_.contains(stack.parent)) return false;
    return stacks_.emplace(stack.id, sink_.context(stacks_.at(stack.parent), sink_.function(stack.function)))
        .second;
  }

  bool read_samples() {
    SampleFacts samples;
    ExportedTrack& sampled = track(pid_, tid_);
    if (sampled.has_calls || !read_facts(event_.args.text, samples)) return false;
    sampled.has_samples = true;
    for (std::size_t i = 0; i < samples.times.size(); ++i) {
      const auto stack = stacks_.find(samples.stacks[i]);
      if (stack == stacks_.end()) return false;
      sink_.sample(sampled.ref, samples.times[i], stack->second);
    }
    return true;
  }

  bool read_function(std::string_view facts) {
    FunctionInfo info;
    if (!read_facts(facts, info)) return false;
    sink_.describe(sink_.function(event_.args["name"].string()), info);
    return true;
  }

  bool read_slot(Time begin) {
    ExportedTrack& called = track(pid_, tid_);
    if (called.has_samples) return true;  // Their slots are there for other viewers.
    const auto length = time_in(event_.dur);
    if (!length || *length < 0 || !is_valid_time(begin + *length)) return false;
    const auto depth = parse_integer(event_.depth.whole());
    std::vector<Time>& ends = called.open_ends;
    while (!ends.empty() && (depth ? std::ssize(ends) > *depth : ends.back() <= begin)) leave(called);
    name_.clear();
    unescape(event_.name.scalar(), name_);
    sink_.enter(called.ref, begin, sink_.function(name_), attributes());
    ends.push_back(begin + *length);
    called.has_calls = true;
    return true;
  }

  void leave(ExportedTrack& called) {
    sink_.leave(called.ref, called.open_ends.back());
    called.open_ends.pop_back();
  }

  bool read_counter_value(Time time) {
    const auto value = parse_finite(event_.args["value"].scalar());
    if (value) sink_.set_counter(counter(event_.name), time, *value);
    return value.has_value();
  }

  bool read_arrow() {
    ArrowFacts arrow;
    if (!read_facts(event_.args.text, arrow)) return false;
    sink_.arrow(known_end(arrow.from, arrow.time.begin), known_end(arrow.to, arrow.time.end), arrow.posted,
                {arrow.kind, arrow.bytes, arrow.tag.value_or(kNoTag),
                 arrow.label ? sink_.text(*arrow.label) : TextRef::none});
    return true;
  }

  bool read_member() {
    MemberFacts share;
    if (!read_facts(event_.args.text, share)) return false;
    const KnownEnd member = known_end(share.member, 0);
    sink_.collective({.track = member.end.track,
                      .time = member.call,
                      // Each file has its collectives whole, so those of two files must not join.
                      .communicator = share.communicator + file_ * kOddMultiplier,
                      .communicator_name = sink_.text(share.communicator_name),
                      .kind = share.kind,
                      .root = process(share.root.value_or(kNoPid)),
                      .bytes_sent = share.bytes_sent,
                      .bytes_received = share.bytes_received,
                      .function = member.function,
                      .sequence = share.sequence});
    return true;
  }

  KnownEnd known_end(const EndFacts& end, Time time) {
    const std::uint32_t pid = end.pid.value_or(kNoPid);
    return {{time, track(pid, end.tid.value_or(kNoTid)).ref, process(pid)},
            end.call.value_or(Interval{time, time}),
            end.function ? sink_.function(*end.function) : FunctionRef::none};
  }

  static std::optional<Time> time_in(Json microseconds) {
    FineTime time;
    if (!parse_decimal(microseconds.scalar(), 3, time) || !is_valid_time(time.rounded())) return std::nullopt;
    return time.rounded();
  }

  AttributesRef attributes() {
    return event_.args.is_object() ? sink_.attributes(event_.args.text) : AttributesRef::none;
  }

  std::string key_of(std::uint32_t pid) const { return fmt::format("{} {}", file_, pid); }

  ProcessRef process(std::uint32_t pid) {
    const auto [known, is_new] = processes_.try_emplace(pid, ProcessRef::none);
    if (is_new && pid != kNoPid) known->second = sink_.add_process({.key = key_of(pid)});
    return known->second;
  }

  /// One that gets no slot stands for its process.
  ExportedTrack& track(std::uint32_t pid, std::uint32_t tid) {
    if (const auto known = tracks_.find({pid, tid}); known != tracks_.end()) return known->second;
    const TrackRef added = sink_.add_track({.process = process(pid), .order = tid}, Arrival::in_order);
    return tracks_.try_emplace({pid, tid}, ExportedTrack{added}).first->second;
  }

  CounterRef counter(Json title) {
    const auto [known, is_new] = counters_.try_emplace({pid_, title.string()});
    if (is_new) {
      known->second = sink_.add_counter(
          {.name = known->first.second, .process = process(pid_), .track = track(pid_, tid_).ref});
    }
    return known->second;
  }

  static constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;

  Document& document_;
  std::size_t file_;
  TraceSink& sink_;
  std::map<std::uint32_t, ProcessRef> processes_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, ExportedTrack> tracks_;
  std::unordered_map<std::uint32_t, ContextRef> stacks_{{0, ContextRef::idle}};
  std::map<std::pair<std::uint32_t, std::string>, CounterRef> counters_;
  TraceFacts whole_;

  Event event_;
  std::uint32_t pid_ = 0;
  std::uint32_t tid_ = 0;
  std::string name_;
};

}  // namespace

void read_export(Document& document, std::size_t file, TraceSink& sink) {
  ExportReader(document, file, sink).run();
}

}  // namespace rankscope::chrome
