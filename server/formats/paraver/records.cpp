#include "server/formats/paraver/records.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "server/formats/paraver/thread.h"

namespace rankscope::paraver {
namespace {

class RecordReader {
 public:
  RecordReader(InputStream& input, const Labels& labels, const ReadOptions& options, TraceSink& sink)
      : input_(input),
        lines_(input),
        header_(read_header(lines_, options)),
        share_(sink.own_share()),
        deals_threads_(threads_stand_alone(labels)),
        part_{header_, labels, lines_, sink} {}

  void run() {
    while (lines_.next()) {
      input_.report_progress(part_.sink);
      read_line(lines_.text());
    }
    finish();
  }

 private:
  /// Whose record it is, and its first time.
  struct Stamp {
    Who who;
    Time time;
  };

  bool owns(Who who) const {
    return (who.rank + (deals_threads_ ? who.thread : 0)) % share_.count == share_.number;
  }
  bool is_first() const { return share_.number == 0; }

  void read_line(std::string_view line) {
    const char kind = line.empty() ? '\0' : line.front();
    if (kind == '#') part_.is_excerpt = part_.is_excerpt || contains(line, ":CUTTER:");
    // Communicators are known by their ids, and records of kind 4 repeat the events of a collective.
    if (kind == '#' || line.starts_with("c:") || line.starts_with("i:") || line.starts_with("4:")) return;
    if (!lines_.has_line_end() && !ends_the_run(line)) {
      is_torn_ = true;
      return;
    }
    if (kind < '1' || kind > '3') return drop_line(is_first());
    Fields fields(line.substr(1));
    const std::optional<Stamp> stamp = read_stamp(fields);
    if (!stamp) return drop_line(is_first());
    if (kind == '3') return read_message(*stamp, fields);
    clock_ = std::max(clock_, stamp->time);
    if (owns(stamp->who)) {
      part_.sink.move_to(lines_.offset());
      kind == '1' ? read_state(*stamp, fields) : read_events(*stamp, fields);
    } else if (kind == '2' && contains(fields.rest(), application_type_)) {
      decode_events(stamp->who, fields);
    }
  }

  /// A last line without its end may have lost digits, unless nothing can have followed it.
  bool ends_the_run(std::string_view line) const {
    Fields fields(line.substr(line.empty() ? 0 : 1));
    const std::optional<Stamp> stamp = read_stamp(fields);
    if (!stamp) return false;
    return std::max(clock_, stamp->time) >= header_.length ||
           (line.front() == '1' && header_.time_of(fields.next()) == header_.length);
  }

  void drop_line(bool is_to_report) {
    if (is_to_report)
      part_.warn("damaged_line",
                 "a line is malformed, or names a thread that the header lacks, and was dropped");
  }

  std::optional<Stamp> read_stamp(Fields& fields) const {
    fields.next();  // The CPU.
    const std::uint64_t application = fields.next();
    const std::uint64_t task = fields.next();
    const std::optional<Who> who = header_.find(application, task, fields.next());
    const std::optional<Time> time = header_.time_of(fields.next());
    if (!fields.sound() || !who || !time) return std::nullopt;
    return Stamp{*who, *time};
  }

  Thread& thread(Who who) {
    Thread*& found = by_index_[who.index];
    if (found == nullptr) found = &threads_.emplace_back(part_, who);
    return *found;
  }

  void read_state(Stamp stamp, Fields& fields) {
    const std::optional<Time> end = header_.time_of(fields.next());
    const std::uint64_t state = fields.next();
    if (!end || !fields.sound() || !fields.at_end()) return drop_line(true);
    thread(stamp.who).add_state({stamp.time, *end}, state);
  }

  /// False if they are malformed.
  bool decode_events(Who who, Fields& fields) {
    events_.clear();
    do {
      const std::uint64_t type = fields.next();
      events_.push_back({type, fields.next()});
    } while (fields.sound() && !fields.at_end());
    if (!fields.sound()) return false;
    for (const Event event : events_) {
      if (event.type == kApplication && event.value != 0) running_.insert(who.index);
      if (event.type == kApplication && event.value == 0) running_.erase(who.index);
    }
    return true;
  }

  void read_events(Stamp stamp, Fields& fields) {
    if (!decode_events(stamp.who, fields)) return drop_line(true);
    thread(stamp.who).add_events(stamp.time, events_);
  }

  /// It runs from the entry of the sending call to the exit of the call that completed the receive.
  void read_message(Stamp send, Fields& fields) {
    fields.next();  // When the data left.
    const std::optional<Stamp> posting = read_stamp(fields);
    const std::optional<Time> arrival = header_.time_of(fields.next());
    const std::uint64_t bytes = fields.next();
    const auto tag = static_cast<std::int64_t>(fields.next());
    if (!posting || !arrival || !fields.sound() || !fields.at_end() || bytes > INT64_MAX)
      return drop_line(owns(send.who));
    if (!owns(send.who) && !owns(posting->who)) return;

    TraceSink& sink = part_.sink;
    Thread& from = thread(send.who);
    Thread& to = thread(posting->who);
    const std::uint64_t id = lines_.offset();
    if (!from.is_stream() && !to.is_stream()) {
      // Its ends are matched already. A channel of its own keeps them so, whichever shares read them.
      const Channel channel{from.process(), to.process(), id, tag};
      if (owns(send.who)) sink.send(channel, {send.time}, from.at(send.time), bytes);
      if (owns(posting->who)) sink.receive(channel, {posting->time}, to.at(*arrival), bytes);
    } else if (!from.is_stream() && send.who.rank == posting->who.rank) {
      from.add_launch_end(send.time, id);
      to.add_launch_end(*arrival, id);
    } else if (owns(send.who)) {
      sink.arrow({from.at(send.time), {send.time, send.time}}, {to.at(*arrival), {*arrival, *arrival}},
                 *arrival, {.kind = ArrowKind::flow, .bytes = bytes});
    }
  }

  void finish() {
    const bool misses_end = !part_.is_excerpt && clock_ < header_.length && !running_.empty();
    const bool is_cut = is_torn_ || misses_end || !input_.damage().empty();
    for (Thread& one : threads_) one.finish(is_cut ? clock_ : header_.length);
    if (is_first() && (is_torn_ || misses_end)) {
      part_.sink.warn("cut_short",
                      fmt::format("the trace stops at {}, after {} of its {}", input_.place(input_.offset()),
                                  readable_duration(clock_), readable_duration(header_.length)));
    }
    if (is_first()) input_.report_damage(part_.sink);
    for (const auto& [kind, tally] : part_.warnings) {
      part_.sink.move_to(tally.offset);
      part_.sink.warn(WarningKind::stored(kind), tally.message, tally.count);
    }
  }

  InputStream& input_;
  LineReader lines_;
  Header header_;
  Share share_;
  bool deals_threads_;
  Part part_;
  std::deque<Thread> threads_;
  std::unordered_map<std::uint64_t, Thread*> by_index_;
  std::vector<Event> events_;
  /// The threads of all shares that are between the begin and the end of the program.
  std::unordered_set<std::uint64_t> running_;
  std::string application_type_ = std::to_string(kApplication);
  Time clock_ = 0;  ///< The latest begin of a state or time of an event, of any task.
  bool is_torn_ = false;
};

}  // namespace

void read_records(InputStream& input, const Labels& labels, const ReadOptions& options, TraceSink& sink) {
  RecordReader(input, labels, options, sink).run();
}

}  // namespace rankscope::paraver
