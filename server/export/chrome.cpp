#include <fmt/format.h>

#include <set>

#include "common/json_writer.h"
#include "server/derive/descriptions.h"
#include "server/export/exporting.h"
#include "server/formats/chrome/exported.h"
#include "server/model/roles.h"

namespace rankscope {
namespace {

/// As microseconds, exactly.
std::string microseconds(Time time) {
  return fmt::format("{}{}.{:03}", time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
}

/// Writes trace events in the object form. A process is a `pid`, and a track a `tid`. Each thing is defined,
/// with its facts, before its first use.
class ChromeExport {
 public:
  explicit ChromeExport(Exporting& exporting)
      : out_(exporting),
        trace_(exporting.trace),
        subtrace_(exporting.subtrace),
        attributes_(trace_),
        defined_functions_(trace_.functions().size()),
        defined_stacks_(trace_.tree().size()) {}

  void write() {
    out_.begin_file("");
    out_.write(R"({"displayTimeUnit":"ns","originAtZero":true,"rankscopeFacts":true,"traceEvents":[)");
    define(chrome::kTraceFacts, {}, trace_.manifest().name, facts_of(trace_facts(trace_, subtrace_)));
    if (subtrace_.is_whole()) {
      for (const ProcessRecord& process : trace_.processes().all()) place_of(process.id, kNone);
    }
    for (std::size_t done = 0; done < subtrace_.tracks.size(); ++done) {
      out_.begin_track(done);
      write_track(subtrace_.tracks[done]);
    }
    write_arrows(trace_.messages());
    write_arrows(trace_.flows());
    write_arrows(trace_.unreceived_sends());
    write_markers();
    write_collectives();
    for (std::uint32_t counter = 0; counter < trace_.counters().size(); ++counter) write_counter(counter);
    out_.write("\n]}\n");
  }

 private:
  struct Place {
    std::uint32_t pid = chrome::kNoPid;
    std::uint32_t tid = chrome::kNoTid;
  };

  /// Nothing may be defined before `end_event`.
  JsonWriter& begin_event(std::string_view phase, Place place, std::string_view name) {
    json_.begin_object().key("ph").text(phase).key("pid").number(place.pid).key("tid").number(place.tid);
    return json_.key("name").text(name);
  }
  JsonWriter& begin_event(std::string_view phase, Place place, std::string_view name, Time time) {
    return begin_event(phase, place, name).key("ts").embed(microseconds(time));
  }

  /// `arguments` is a JSON object, or empty.
  void end_event(std::string_view arguments = {}) {
    if (!arguments.empty()) json_.key("args").embed(arguments);
    out_.write(std::exchange(separator_, ",\n"));
    out_.write(json_.end_object().take());
  }

  void define(std::string_view what, Place place, std::string_view name, std::string_view facts) {
    begin_event("M", place, what).key("args").begin_object();
    json_.key("name").text(name).key("facts").embed(facts).end_object();
    end_event();
  }

  void write_facts(std::string_view what, Place place, const auto& facts) {
    begin_event("M", place, what);
    end_event(facts_of(facts));
  }

  Place place_of(ProcessId process, TrackId track) {
    const std::uint32_t pid = process == kNone ? chrome::kNoPid : process;
    if (process != kNone && defined_processes_.insert(process).second) {
      const ProcessInfo info = process_info(trace_, subtrace_, process);
      define("process_name", {pid}, info.name, facts_of(info));
    }
    return {pid, subtrace_.has_track(track) ? track + 1 : chrome::kNoTid};
  }

  std::string_view defined_name(FunctionId function) {
    const std::string_view name = trace_.function_name(function);
    if (!defined_functions_[function]) {
      defined_functions_[function] = true;
      define(chrome::kFunctionFacts, {}, name, facts_of(function_info(trace_, function)));
    }
    return name;
  }

  void define_stack(ContextId context) {
    const CallTree& tree = trace_.tree();
    std::vector<ContextId> unknown;
    for (; context != kIdle && !defined_stacks_[context]; context = tree.parent(context))
      unknown.push_back(context);
    for (; !unknown.empty(); unknown.pop_back()) {
      const ContextId id = unknown.back();
      defined_stacks_[id] = true;
      write_facts(chrome::kStackFacts, {},
                  StackFacts{id, tree.parent(id), std::string(defined_name(tree.function(id)))});
    }
  }

  /// Slots alone would lose how often a stack was sampled, and the idle time at a track's ends.
  void write_samples(Place place, TrackId track) {
    constexpr std::size_t kSamplesPerEvent = 1024;
    SampleFacts run;
    for_each_sample(trace_, track, subtrace_.window, [&](Time time, ContextId context) {
      define_stack(context);
      run.times.push_back(time);
      run.stacks.push_back(context);
      if (run.times.size() == kSamplesPerEvent)
        write_facts(chrome::kSampleFacts, place, std::exchange(run, {}));
    });
    if (!run.times.empty()) write_facts(chrome::kSampleFacts, place, run);
  }

  void write_track(TrackId id) {
    const TrackRecord& track = trace_.track(id);
    const Place place = place_of(track.process, id);
    const std::string name = name_with_lane(trace_, track);
    define("thread_name", place, name.empty() ? trace_.text(track.name) : name,
           facts_of(track_info(trace_, subtrace_, id)));
    if (track.sampled != 0) write_samples(place, id);
    for (SlotCursor cursor(trace_, id, subtrace_.window); const Slot* slot = cursor.next();) {
      if (track.sampled != 0 && slot->time.length() == 0) continue;
      const FunctionId function = trace_.tree().function(slot->context);
      begin_event("X", place, defined_name(function), slot->time.begin);
      json_.key("dur").embed(microseconds(slot->time.length()));
      json_.key("cat").text(category_name(trace_.category(function)));
      // Times alone do not tell whether a slot without length lies in the call that ends there.
      if (slot->time.length() == 0) json_.key("depth").number(slot->depth);
      end_event(track.sampled != 0 ? "" : cursor.attributes(*slot, attributes_));
    }
  }

  EndFacts end_facts(Place place, FunctionId function, std::optional<Interval> call) {
    EndFacts end{.pid = place.pid, .tid = place.tid, .call = call};
    if (function != kNone) end.function = defined_name(function);
    return end;
  }

  EndFacts end_facts(Place place, const MessageEnd& end) {
    const Interval call{end.call_begin, end.call_end};
    return end_facts(place, end.function,
                     call == Interval{end.time, end.time} ? std::nullopt : std::optional(call));
  }

  void write_arrows(const std::vector<RecordTable<Message>>& shards) {
    for (auto arrows = merged(shards, subtrace_.window); const Message* arrow = arrows.next();
         out_.count_event()) {
      if (subtrace_.selects(*arrow)) write_arrow(*arrow);
    }
  }

  /// Only an arrow between two tracks can be a flow, which other viewers draw.
  void write_arrow(const Message& arrow) {
    const Place from = place_of(arrow.from.process, arrow.from.track);
    const Place to = place_of(arrow.to.process, arrow.to.track);
    ArrowFacts facts{.kind = arrow.kind,
                     .bytes = arrow.bytes,
                     .time = {arrow.from.time, arrow.to.time},
                     .posted = arrow.posted,
                     .from = end_facts(from, arrow.from),
                     .to = end_facts(to, arrow.to)};
    if (arrow.tag != kNoTag) facts.tag = arrow.tag;
    if (arrow.label != kNone) facts.label = trace_.text(arrow.label);
    if (from.tid == chrome::kNoTid || to.tid == chrome::kNoTid)
      return write_facts(chrome::kArrowFacts, from, facts);
    const std::string kind = is_flow(arrow.kind) ? "flow" : "message";
    const auto begin_flow_event = [&, id = ++flows_](std::string_view phase, Place place, Time time) {
      begin_event(phase, place, facts.label.value_or(kind), time);
      json_.key("cat").text(kind).key("id").number(id).key("bp").text("e");
    };
    begin_flow_event("s", from, arrow.from.time);
    end_event(facts_of(facts));
    begin_flow_event("f", to, arrow.to.time);
    end_event();
  }

  void write_markers() {
    for (auto markers = merged(trace_.markers(), subtrace_.window); const Marker* marker = markers.next();
         out_.count_event()) {
      if (!subtrace_.places(*marker)) continue;
      const bool plain = marker->attributes == static_cast<std::uint64_t>(AttributesRef::none);
      const std::string_view process_scope = marker->process != kNone ? "p" : "g";
      begin_event("i", place_of(marker->process, marker->track), trace_.text(marker->name), marker->time);
      json_.key("s").text(marker->track != kNone ? "t" : process_scope);
      end_event(plain ? "" : attributes_.get(marker->writer, marker->attributes));
    }
  }

  void write_collectives() {
    for (auto all = merged(trace_.collectives(), subtrace_.window); const Collective* collective = all.next();
         out_.count_event()) {
      if (!subtrace_.places(trace_, *collective)) continue;
      MemberFacts share{.kind = std::min(collective->kind, CollectiveKind::other),
                        .communicator = collective->communicator,
                        .communicator_name = std::string(trace_.text(collective->communicator_name)),
                        .sequence = collective->sequence};
      if (collective->root != kNone) share.root = place_of(collective->root, kNone).pid;
      auto members = trace_.members(*collective);
      for (CollectiveMember member; members.next(member);) {
        const Place place = place_of(member.process, member.track);
        const MemberBytes bytes = trace_.bytes_of(*collective, member);
        share.bytes_sent = bytes.sent;
        share.bytes_received = bytes.received;
        share.member = end_facts(place, member.function, Interval{member.begin, member.end});
        write_facts(chrome::kCollectiveFacts, place, share);
      }
    }
  }

  /// Other viewers tell a process's counters apart by name alone, so that tells of a track or other scope.
  std::string title_of(const CounterRecord& counter) {
    std::string name(trace_.text(counter.name));
    const bool of_main = counter.track == kNone || trace_.track(counter.track).kind() == TrackKind::main;
    const std::string_view scope = trace_.text(of_main ? counter.scope : trace_.track(counter.track).name);
    if (!scope.empty()) name += fmt::format(" ({})", scope);
    while (!counter_titles_.emplace(counter.process, name).second)
      name += fmt::format(" #{}", counter_titles_.size());
    return name;
  }

  void write_counter(std::uint32_t number) {
    const CounterRecord& counter = trace_.counters()[number];
    if (!subtrace_.selects(counter)) return;
    const Place place = place_of(counter.process, counter.track);
    const std::string title = title_of(counter);
    define(chrome::kCounterFacts, place, title, facts_of(counter_info(trace_, subtrace_, number)));
    for_each_counter_value(trace_, number, subtrace_.window, [&](const CounterSample& sample) {
      begin_event("C", place, title, sample.time).key("args").begin_object();
      json_.key("value").number(sample.value()).end_object();
      end_event();
    });
  }

  Exporting& out_;
  const Trace& trace_;
  const Subtrace& subtrace_;
  AttributeReader attributes_;
  JsonWriter json_;
  std::string_view separator_ = "\n";
  std::set<ProcessId> defined_processes_;
  std::vector<bool> defined_functions_;
  std::vector<bool> defined_stacks_;
  std::set<std::pair<ProcessId, std::string>> counter_titles_;
  std::uint64_t flows_ = 0;
};

}  // namespace

void export_chrome(Exporting& exporting) { ChromeExport(exporting).write(); }

}  // namespace rankscope
