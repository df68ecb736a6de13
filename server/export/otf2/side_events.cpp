#include "server/export/otf2/side_events.h"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "server/derive/descriptions.h"

namespace rankscope::otf2 {
namespace {

/// Each rank that the trace lacks would cost the archive two empty files.
constexpr std::uint64_t kMostMissingRanks = 4096;

/// A message, ordered as a reader will match it: by channel, then by its send.
struct ChannelMessage {
  std::uint32_t tag;
  Position sent;
  Position posted;
  Position received;
  std::uint64_t bytes;
  FunctionId send_function;
  FunctionId receive_function;

  using ChannelKey = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;
  ChannelKey channel() const { return {sent.location.rank, received.location.rank, tag}; }
  auto order() const { return std::tuple_cat(channel(), std::tie(sent, posted, received, bytes)); }
  bool operator<(const ChannelMessage& other) const { return order() < other.order(); }
};

std::optional<std::uint32_t> tag_of(const Message& message) {
  return std::in_range<std::uint32_t>(message.tag) ? std::optional<std::uint32_t>(message.tag) : std::nullopt;
}

/// Before all else of its instant, as a metric comes before its enter or leave.
Position first_of_instant(Time time, Location location) { return {time, location, -kTimeLimit, time}; }

class SideEventCollector {
 public:
  SideEventCollector(Exporting& exporting, RankTable& ranks, ExternalSorter<SideEvent>& events,
                     Catalogue& catalogue)
      : out_(exporting),
        trace_(exporting.trace),
        subtrace_(exporting.subtrace),
        ranks_(ranks),
        events_(events),
        catalogue_(catalogue) {}

  Time collect() {
    add_messages();
    add_unreceived_sends();
    const std::size_t worlds = catalogue_.communicators.size();
    add_flows();
    for (auto all = merged(trace_.collectives(), subtrace_.window);
         const Collective* collective = all.next();) {
      if (subtrace_.places(trace_, *collective)) add_collective(*collective);
    }
    for (std::uint32_t counter = 0; counter < trace_.counters().size(); ++counter) add_counter(counter);
    define_worlds(worlds);
    return earliest_;
  }

 private:
  void add(const SideEvent& event) {
    earliest_ = std::min(earliest_, event.at.time);
    events_.add(event);
    out_.count_event();
  }

  Position position_of(const MessageEnd& end) {
    return {end.time, ranks_.location_of(end.process, end.track), end.call_begin, end.call_end};
  }

  void sort_messages(ExternalSorter<ChannelMessage>& sorted) {
    for (const RecordTable<Message>& shard : trace_.messages()) {
      for (TableCursor cursor(shard, subtrace_.window); const Message* message = cursor.next();
           out_.count_event()) {
        if (!subtrace_.selects(*message)) continue;
        if (message->kind == ArrowKind::wiring) {
          out_.warnings.add("wiring_left_out",
                            "a link of the platform's wiring was left out, since OTF2 has none");
          continue;
        }
        if (message->label != kNone) out_.warnings.add("label_left_out", "a message's label was left out");
        const std::optional<std::uint32_t> tag = tag_of(*message);
        if (!tag) out_.warnings.add("tag_made_up", "a message has no tag that OTF2 can hold, and got tag 0");
        const Position received = position_of(message->to);
        const Position posted{message->posted, received.location, message->posted, message->posted};
        sorted.add({tag.value_or(0), position_of(message->from),
                    message->posted < message->to.call_begin ? posted : received, received, message->bytes,
                    message->from.function, message->to.function});
      }
    }
  }

  /// A reader pairs the n-th send of a channel with its n-th receive, so a message that overtakes another
  /// goes to a further communicator of all ranks.
  void add_messages() {
    ExternalSorter<ChannelMessage> sorted(out_.sort_space().share(2));
    sort_messages(sorted);
    catalogue_.communicators.push_back({"MPI_COMM_WORLD"});
    std::vector<Position> last_posted;  // In this channel, by communicator.
    ChannelMessage::ChannelKey channel;
    while (const ChannelMessage* message = sorted.next()) {
      if (message->channel() != channel) last_posted.clear();
      channel = message->channel();
      const std::size_t world =
          std::ranges::find_if(last_posted, [&](const Position& last) { return last <= message->posted; }) -
          last_posted.begin();
      last_posted.resize(std::max(last_posted.size(), world + 1));
      last_posted[world] = message->posted;
      if (world == catalogue_.communicators.size())
        catalogue_.communicators.push_back({fmt::format("overtaking {}", world)});
      add_message(*message, static_cast<OTF2_CommRef>(world));
    }
  }

  /// On a communicator of their own, where no receive can take them.
  void add_unreceived_sends() {
    const auto world = static_cast<OTF2_CommRef>(catalogue_.communicators.size());
    for (auto sends = merged(trace_.unreceived_sends(), subtrace_.window);
         const Message* send = sends.next();) {
      if (!subtrace_.selects(*send)) continue;
      if (world == catalogue_.communicators.size()) catalogue_.communicators.push_back({"unreceived"});
      add({.at = position_of(send->from),
           .serial = ++serial_,
           .function = send->from.function,
           .content =
               Envelope{ranks_.rank_of(send->to.process), world, tag_of(*send).value_or(0), send->bytes}});
    }
  }

  void add_flows() {
    std::map<StringId, OTF2_ParameterRef> parameters;  // By label.
    for (auto flows = merged(trace_.flows(), subtrace_.window); const Message* flow = flows.next();) {
      if (!subtrace_.selects(*flow)) continue;
      const auto [parameter, is_new] = parameters.try_emplace(flow->label, parameters.size());
      if (is_new) {
        catalogue_.parameters.push_back(flow->label == kNone
                                            ? std::string(kFlowParameter)
                                            : fmt::format("{} {}", kFlowParameter, trace_.text(flow->label)));
      }
      const MessageEnd& from = flow->from;
      const MessageEnd& to = flow->to;
      add({.at = first_of_instant(from.time, ranks_.location_of(from.process, from.track)),
           .serial = ++serial_,
           .type = SideEvent::Type::flow,
           .content = FlowEvent{flow->kind,
                                parameter->second,
                                {from.call_begin, from.call_end},
                                from.function,
                                ranks_.rank_of(to.process),
                                ranks_.place_of(to.track),
                                to.time,
                                {to.call_begin, to.call_end},
                                to.function,
                                flow->posted,
                                static_cast<std::int64_t>(flow->bytes),
                                flow->tag}});
    }
    if (parameters.empty()) return;
    for (const std::string_view name : kFlowAttributes) catalogue_.attributes.push_back({std::string(name)});
  }

  void add_message(const ChannelMessage& message, OTF2_CommRef world) {
    const bool is_posted = message.posted != message.received;
    ++serial_;
    add({message.sent, serial_, SideEvent::Type::send, false, message.send_function,
         Envelope{message.received.location.rank, world, message.tag, message.bytes}});
    if (is_posted) add({message.posted, serial_, SideEvent::Type::post, true});
    add({message.received, serial_, SideEvent::Type::receive, is_posted, message.receive_function,
         Envelope{message.sent.location.rank, world, message.tag, message.bytes}});
  }

  void define_worlds(std::size_t worlds) {
    for (const TrackId track : subtrace_.tracks) ranks_.rank_of(trace_.track(track).process);
    if (subtrace_.is_whole()) {
      for (const ProcessRecord& process : trace_.processes().all()) ranks_.rank_of(process.id);
    }
    if (trace_.processes().empty()) ranks_.rank_of(kNone);  // Of an archive without one, nothing is read.
    catalogue_.processes = ranks_.processes();
    std::vector<std::uint64_t> everybody(catalogue_.processes.size());
    std::iota(everybody.begin(), everybody.end(), 0);
    for (std::size_t world = 0; world < worlds; ++world) catalogue_.communicators[world].ranks = everybody;
  }

  /// Readers match collectives by their number, so one that lacks members needs a communicator of its own.
  OTF2_CommRef communicator_of(const Collective& collective, const std::vector<std::uint64_t>& members) {
    const auto [known, is_new] =
        communicators_.try_emplace({collective.communicator, members}, catalogue_.communicators.size());
    if (is_new)
      catalogue_.communicators.push_back({std::string(trace_.text(collective.communicator_name)), members});
    return known->second;
  }

  void add_collective(const Collective& collective) {
    if (collective.kind >= CollectiveKind::neighbour)
      return out_.warnings.add("collective_left_out", "a collective of a kind that OTF2 lacks was left out");
    std::vector<CollectiveMember> members;
    std::vector<std::uint64_t> ranks;
    auto decoder = trace_.members(collective);
    for (CollectiveMember member; decoder.next(member); members.push_back(member))
      ranks.push_back(ranks_.rank_of(member.process));
    std::ranges::sort(ranks);
    if (std::ranges::adjacent_find(ranks) != ranks.end())
      return out_.warnings.add("collective_left_out",
                               "a collective with several members in one process was left out");
    if (collective.root != kNone) ranks.push_back(ranks_.rank_of(collective.root));
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    const auto root =
        collective.root == kNone ? ranks.end() : std::ranges::find(ranks, ranks_.rank_of(collective.root));
    const CollectiveEnd common{
        static_cast<OTF2_CollectiveOp>(collective.kind), communicator_of(collective, ranks),
        root == ranks.end() ? OTF2_COLLECTIVE_ROOT_NONE : static_cast<std::uint32_t>(root - ranks.begin())};
    for (const CollectiveMember& member : members)
      add_member(member, trace_.bytes_of(collective, member), common);
  }

  void add_member(const CollectiveMember& member, MemberBytes bytes, CollectiveEnd end) {
    end.bytes_sent = bytes.sent;
    end.bytes_received = bytes.received;
    SideEvent event{
        .at = {member.begin, ranks_.location_of(member.process, member.track), member.begin, member.end},
        .serial = ++serial_,
        .type = SideEvent::Type::begin_collective,
        .is_nonblocking = completes_requests(trace_.role(member.function)),
        .function = member.function,
        .content = end};
    add(event);
    event.at.time = member.end;
    event.type = SideEvent::Type::end_collective;
    add(event);
  }

  /// OTF2 has counters of locations only, so the name tells of any other scope.
  void add_counter(std::uint32_t number) {
    const CounterRecord& record = trace_.counters()[number];
    if (!subtrace_.selects(record)) return;
    CounterInfo info = counter_info(trace_, subtrace_, number);
    // The archive may end sooner, since it lacks markers and flows.
    info.end = info.end.value_or(trace_.manifest().extent.end);
    const std::string facts = facts_of(info);
    const Location location = ranks_.location_of(record.process, record.track);
    const auto [known, is_new] =
        counters_.try_emplace({facts, namesakes_[{facts, location}]++}, catalogue_.counters.size());
    if (is_new) {
      catalogue_.counters.push_back(
          {info.scope.empty() ? info.name : fmt::format("{} ({})", info.name, info.scope), info.unit,
           info.accumulated, facts});
    }
    for_each_counter_value(trace_, number, subtrace_.window,
                           [&, id = known->second](const CounterSample& sample) {
                             add({.at = first_of_instant(sample.time, location),
                                  .serial = ++serial_,
                                  .type = SideEvent::Type::counter,
                                  .content = SideEvent::CounterValue{id, sample.value()}});
                           });
  }

  Exporting& out_;
  const Trace& trace_;
  const Subtrace& subtrace_;
  RankTable& ranks_;
  ExternalSorter<SideEvent>& events_;
  Catalogue& catalogue_;
  std::map<std::pair<std::uint64_t, std::vector<std::uint64_t>>, OTF2_CommRef> communicators_;
  /// Locations share the metric of counters with the same facts, but one location needs one for each.
  std::map<std::pair<std::string, Location>, std::uint32_t> namesakes_;
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> counters_;
  std::uint64_t serial_ = 0;
  Time earliest_ = 0;
};

}  // namespace

RankTable::RankTable(Exporting& exporting) : trace_(exporting.trace), subtrace_(exporting.subtrace) {
  const auto processes = trace_.processes().all();
  keeps_numbers_ = processes.empty() || processes.back().id < processes.size() + kMostMissingRanks;
  if (!keeps_numbers_)
    exporting.warnings.add("processes_renumbered",
                           "the processes' numbers are too sparse for OTF2; other tools show ranks from 0");
}

std::uint32_t RankTable::rank_of(ProcessId process) {
  if (process != kNone && trace_.find_process(process) == nullptr) inconsistent_store();
  const auto processes = trace_.processes().all();
  std::uint32_t rank = process;
  if (!keeps_numbers_) {
    rank = std::ranges::lower_bound(processes, process, {}, &ProcessRecord::id) - processes.begin();
  } else if (process == kNone) {
    rank = processes.empty() ? 0 : processes.back().id + 1;
  }
  count_ = std::max(count_, rank + 1);
  return rank;
}

std::uint32_t RankTable::place_of(TrackId track) const {
  if (!subtrace_.has_track(track)) return kNone;
  const auto process_of = [&](TrackId id) { return trace_.track(id).process; };
  return std::ranges::lower_bound(subtrace_.tracks, track) -
         std::ranges::lower_bound(subtrace_.tracks, process_of(track), {}, process_of);
}

std::vector<Catalogue::Process> RankTable::processes() const {
  std::vector<Catalogue::Process> listed(count_, {.facts = std::string(kStandInFacts)});
  for (std::uint32_t place = 0; const ProcessRecord& process : trace_.processes().all()) {
    const std::uint32_t rank = keeps_numbers_ ? process.id : place++;
    if (rank >= count_) break;
    const ProcessInfo info = process_info(trace_, subtrace_, process.id);
    listed[rank] = {info.host, info.name, facts_of(info)};
  }
  return listed;
}

Time collect_side_events(Exporting& exporting, RankTable& ranks, ExternalSorter<SideEvent>& events,
                         Catalogue& catalogue) {
  return SideEventCollector(exporting, ranks, events, catalogue).collect();
}

}  // namespace rankscope::otf2
