#include <fmt/format.h>

#include "common/text.h"
#include "server/export/exporting.h"
#include "server/model/categories.h"

namespace rankscope {
namespace {

/// Writes trace events in the object form. A process is a `pid`, and a track a `tid`.
class ChromeExport {
 public:
  explicit ChromeExport(Exporting& exporting)
      : out_(exporting), trace_(exporting.trace), part_(exporting.part), attributes_(trace_) {}

  void write() {
    out_.begin_file("");
    out_.write(R"({"displayTimeUnit":"ns","originAtZero":true,"traceEvents":[)");
    for (std::size_t done = 0; done < part_.tracks.size(); ++done) {
      out_.begin_track(done);
      write_names(part_.tracks[done]);
      write_slots(part_.tracks[done]);
    }
    write_arrows(trace_.messages());
    write_arrows(trace_.flows());
    write_markers();
    count_collectives();
    for (std::uint32_t counter = 0; counter < trace_.counters().size(); ++counter) write_counter(counter);
    out_.write("\n]}\n");
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(event_), format, std::forward<Values>(values)...);
  }
  /// As microseconds, exactly.
  void add_time(std::string_view key, Time time) {
    add(R"(,"{}":{}{}.{:03})", key, time < 0 ? "-" : "", std::abs(time) / 1000, std::abs(time) % 1000);
  }
  void add_arguments(std::string_view json) {
    if (!json.empty()) event_.append(R"(,"args":)").append(printable_json(json));
  }
  void begin_event(char phase, std::string_view name, ProcessId process, TrackId track) {
    event_ = std::exchange(is_first_, false) ? "\n" : ",\n";
    add(R"({{"ph":"{}","pid":{},"tid":{},"name":)", phase, process == kNone ? INT32_MAX : process,
        track == kNone ? 0 : track + 1);
    append_json_string(event_, name);
  }
  void end_event() { out_.write(event_ += '}'); }

  void write_name(std::string_view what, std::string_view name, ProcessId process, TrackId track) {
    begin_event('M', what, process, track);
    append_json_string(event_ += R"(,"args":{"name":)", name);
    event_ += '}';
    end_event();
  }

  void write_names(TrackId id) {
    const TrackRecord& track = trace_.track(id);
    const ProcessRecord* process = trace_.find_process(track.process);
    if (std::exchange(named_process_, track.process) != track.process && process != nullptr)
      write_name("process_name", trace_.text(process->name), track.process, kNone);
    const std::string name = name_with_lane(trace_, track);
    write_name("thread_name", name.empty() ? trace_.text(track.name) : name, track.process, id);
  }

  /// On a GPU they are those of PyTorch's profiler, by which readers know a stream.
  static std::string_view category_on(const TrackRecord& track, Category category) {
    if (track.kind() != TrackKind::gpu) return category_name(category);
    return category == Category::compute ? "gpu_user_annotation" : "kernel";
  }

  void write_slots(TrackId id) {
    const TrackRecord& track = trace_.track(id);
    for (SlotCursor cursor(trace_, id, part_.window); const Slot* slot = cursor.next();) {
      if (track.sampled != 0 && slot->time.length() == 0) continue;
      const FunctionId function = trace_.tree().function(slot->context);
      begin_event('X', trace_.function_name(function), track.process, id);
      add(R"(,"cat":"{}")", category_on(track, trace_.category(function)));
      add_time("ts", slot->time.begin);
      add_time("dur", slot->time.length());
      if (track.sampled == 0) add_arguments(cursor.attributes(*slot, attributes_));
      end_event();
    }
  }

  void write_arrows(const std::vector<RecordTable<Message>>& shards) {
    for (auto arrows = merged(shards, part_.window); const Message* arrow = arrows.next();
         out_.count_event()) {
      if (!part_.selects(*arrow)) continue;
      if (!part_.has_track(arrow->from.track) || !part_.has_track(arrow->to.track)) {
        out_.warnings.add("arrow_left_out",
                          "an arrow was left out, since one of its ends is on no exported track");
        continue;
      }
      ++flows_;
      write_arrow_end('s', *arrow, arrow->from);
      write_arrow_end('f', *arrow, arrow->to);
    }
  }

  void write_arrow_end(char phase, const Message& arrow, const MessageEnd& end) {
    const std::string_view kind = arrow.kind == ArrowKind::flow ? "flow" : "message";
    begin_event(phase, arrow.label == kNone ? kind : trace_.text(arrow.label), end.process, end.track);
    add(R"(,"cat":"{}","id":{},"bp":"e")", kind, flows_);
    add_time("ts", end.time);
    if (phase == 's' && arrow.kind != ArrowKind::flow) {
      add_arguments(fmt::format(R"({{"bytes":{},"tag":{}}})", arrow.bytes,
                                arrow.tag == kNoTag ? "null" : std::to_string(arrow.tag)));
    }
    end_event();
  }

  void write_markers() {
    for (auto markers = merged(trace_.markers(), part_.window); const Marker* marker = markers.next();) {
      if (!part_.places(*marker)) continue;
      begin_event('i', trace_.text(marker->name), marker->process, marker->track);
      add(R"(,"s":"{}")", marker->track != kNone ? 't' : marker->process != kNone ? 'p' : 'g');
      add_time("ts", marker->time);
      if (marker->attributes != UINT64_MAX)
        add_arguments(attributes_.get(marker->writer, marker->attributes));
      end_event();
    }
  }

  void count_collectives() {
    for (auto all = merged(trace_.collectives(), part_.window); const Collective* collective = all.next();
         out_.count_event()) {
      if (part_.places(trace_, *collective))
        out_.warnings.add("collective_left_out",
                          "a collective keeps only its calls, since Chrome JSON has none");
    }
  }

  /// The format has counters of processes only, so the name tells of a track or any other scope.
  void write_counter(std::uint32_t number) {
    const CounterRecord& counter = trace_.counters()[number];
    if (!part_.selects(counter)) return;
    std::string name(trace_.text(counter.name));
    const bool of_main = counter.track == kNone || trace_.track(counter.track).kind() == TrackKind::main;
    const std::string_view scope = trace_.text(of_main ? counter.scope : trace_.track(counter.track).name);
    if (!scope.empty()) name += fmt::format(" ({})", scope);
    for_each_counter_value(trace_, number, part_.window, [&](const CounterSample& sample) {
      begin_event('C', name, counter.process, kNone);
      add_time("ts", sample.time);
      add(R"(,"args":{{"value":{}}})", sample.value());
      end_event();
    });
  }

  Exporting& out_;
  const Trace& trace_;
  const Subtrace& part_;
  AttributeReader attributes_;
  std::string event_;
  bool is_first_ = true;
  ProcessId named_process_ = kNone;
  std::uint64_t flows_ = 0;
};

}  // namespace

void export_chrome(Exporting& exporting) { ChromeExport(exporting).write(); }

}  // namespace rankscope
