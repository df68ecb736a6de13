#include "server/formats/mpe/clog2.h"

#include <array>
#include <map>

#include "common/error.h"
#include "server/formats/mpe/clog2_definitions.h"
#include "server/formats/mpe/drawing.h"

namespace rankscope::mpe {
namespace {

class Clog2Import {
 public:
  Clog2Import(LogFile& file, TraceSink& sink)
      : file_(file),
        sink_(sink),
        drawing_(sink),
        preamble_(read_clog2_preamble(file)),
        definitions_(read_clog2_definitions(file, preamble_, sink)) {}

  void run() {
    file_.start_second_pass();
    // The first pass has warned of any damage.
    scan_clog2(
        file_, preamble_, [&](const Clog2Record& record) { visit(record); }, [](const Damage&) {});
    for (auto& [key, thread] : threads_) close_unended_states(thread);
    drawing_.flush();
  }

 private:
  struct Thread {
    TrackRef track = TrackRef::none;
    Time latest = 0;
    /// Starts that await their ends, by state. A start's precedence is its offset in the file.
    std::map<std::int32_t, std::vector<State>> open;
  };

  void visit(const Clog2Record& record) {
    const bool is_event = record.type == RecordType::bare_event || record.type == RecordType::cargo_event;
    if (!is_event && record.type != RecordType::message) return;
    Thread& thread = thread_of(record);
    if (is_valid_time(record.time)) thread.latest = record.time;
    if (is_event) {
      add_event(record, thread);
    } else {
      add_message_end(record, thread);
    }
  }

  void add_event(const Clog2Record& record, Thread& thread) {
    const auto [entry, undefined] = definitions_.events.try_emplace(record.word(0));
    EventMeaning& meaning = entry->second;
    if (undefined) meaning.name = fmt::format("event {}", record.word(0));
    const bool is_solo = meaning.role == EventMeaning::Piece::solo;
    const AttributesRef cargo = meaning.format.attributes(
        record.body.substr(8), is_solo ? TrackRef::none : thread.track, json_, sink_);
    if (is_solo) return sink_.marker({record.time, thread.track}, sink_.text(meaning.name), cargo);
    std::vector<State>& open = thread.open[meaning.state];
    if (meaning.role == EventMeaning::Piece::start) {
      const auto precedence = static_cast<std::int64_t>(record.offset);
      open.push_back({thread.track, function_of(meaning), {record.time, record.time}, precedence, cargo});
    } else if (open.empty()) {
      sink_.warn("unbegun_state",
                 fmt::format("the end of a state that never began was left out (first at {})",
                             file_.place(record.offset)));
    } else {
      open.back().time.end = record.time;
      if (cargo != AttributesRef::none) open.back().attributes = cargo;
      drawing_.state(open.back());
      open.pop_back();
    }
  }

  /// The n-th send matches the n-th receive with the same two members and tag, whatever their threads.
  void add_message_end(const Clog2Record& record, const Thread& thread) {
    constexpr std::int32_t kSend = -101;
    constexpr std::int32_t kReceive = -102;
    const std::uint64_t own = pair_key(record.communicator, record.rank);
    const std::uint64_t peer = pair_key(record.word(1), record.word(2));
    LinkInfo info{.tag = record.word(3)};
    const auto key = [&](std::uint64_t sender, std::uint64_t receiver) {
      const auto members = std::bit_cast<std::array<char, 16>>(std::array{sender, receiver});
      return link_key({members.data(), members.size()}, info.tag);
    };
    if (record.word(0) == kSend) {
      if (record.word(4) >= 0) info.bytes = record.word(4);
      sink_.link_start(key(own, peer), {record.time, thread.track}, info);
    } else if (record.word(0) == kReceive) {
      sink_.link_end(key(peer, own), {record.time, thread.track}, info);
    } else {
      sink_.warn("unknown_message", fmt::format("a message record neither sends nor receives (first at {})",
                                                file_.place(record.offset)));
    }
  }

  void close_unended_states(Thread& thread) {
    for (auto& [number, states] : thread.open) {
      for (State& state : states) {
        state.time.end = thread.latest;
        drawing_.state(state);
      }
      if (states.empty()) continue;
      sink_.warn("unended_state",
                 fmt::format("a state never ends, and lasts to the end of its thread (first {}, at {})",
                             definitions_.events[number].name, file_.place(states.front().precedence)),
                 states.size());
    }
  }

  FunctionRef function_of(EventMeaning& start) {
    if (start.function == FunctionRef::none) start.function = drawing_.function(start.name, start.color);
    return start.function;
  }

  /// A call is logged under the communicator that it was given, so a thread has many names.
  Thread& thread_of(const Clog2Record& record) {
    const auto [member, new_member] = processes_.try_emplace(pair_key(record.communicator, record.rank));
    if (new_member) member->second = process_of(record);
    const auto [entry, added] =
        threads_.try_emplace(pair_key(static_cast<std::uint32_t>(member->second), record.thread));
    if (added) {
      entry->second.track = sink_.add_track({.process = member->second,
                                             .name = fmt::format("thread {}", record.thread),
                                             .order = record.thread,
                                             .thread = record.thread},
                                            Arrival::any_order);
    }
    return entry->second;
  }

  ProcessRef process_of(const Clog2Record& record) {
    constexpr std::int32_t kWorld = 0;
    std::int32_t rank = record.communicator == kWorld ? record.rank : -1;
    const auto known = definitions_.world_ranks.find(pair_key(record.communicator, record.rank));
    if (known != definitions_.world_ranks.end()) rank = known->second;
    if (rank < 0) {
      sink_.warn("unknown_rank", fmt::format("a record names an unknown member of a communicator, which is a "
                                             "process of its own (first at {})",
                                             file_.place(record.offset)));
    }
    return drawing_.process(rank, fmt::format("rank {} of communicator {}", record.rank, record.communicator),
                            definitions_.hosts[rank]);
  }

  LogFile& file_;
  TraceSink& sink_;
  JsonWriter json_;
  Drawing drawing_;
  Clog2Preamble preamble_;
  Clog2Definitions definitions_;
  std::unordered_map<std::uint64_t, ProcessRef> processes_;  ///< By `pair_key(communicator, rank)`.
  std::map<std::uint64_t, Thread> threads_;                  ///< By `pair_key(process, thread)`.
};

}  // namespace

void read_clog2(LogFile& file, TraceSink& sink) { Clog2Import(file, sink).run(); }

}  // namespace rankscope::mpe
