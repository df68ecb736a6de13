#pragma once

#include <deque>
#include <filesystem>
#include <stdexcept>
#include <unordered_map>

#include "server/model/rules.h"
#include "server/model/sink.h"

namespace rankscope::fuzz {

/// Keeps no events, but throws std::logic_error if a reader breaks the sink's contract. It reads every text,
/// so that the sanitizer sees a dangling one.
class CheckingSink final : public TraceSink {
 public:
  ProcessRef add_process(ProcessInfo info) override { return add<ProcessRef>(processes_, std::move(info)); }
  ProcessRef shared_process(const ProcessInfo& info) override { return add_process(info); }
  ProcessInfo& info(ProcessRef process) override { return at(processes_, process); }
  TrackRef add_track(TrackInfo info, Arrival arrival) override {
    return add<TrackRef>(tracks_, Track{std::move(info), arrival});
  }
  TrackInfo& info(TrackRef track) override { return at(tracks_, track).info; }
  CounterRef add_counter(CounterInfo info) override { return add<CounterRef>(counters_, std::move(info)); }
  CounterInfo& info(CounterRef counter) override { return at(counters_, counter); }
  FunctionRef function(std::string_view name) override {
    const std::uint32_t number = intern(functions_, name);
    if (number == described_.size()) described_.emplace_back(name, MeaningHints());
    return FunctionRef{number};
  }
  void describe(FunctionRef function, const FunctionInfo& info) override {
    at(described_, function).second.merge(info.hints);
  }
  Meaning meaning(FunctionRef function) override {
    static const Rules kRules("");
    return kRules.meaning_of(at(described_, function).first, at(described_, function).second);
  }
  ContextRef context(ContextRef /*parent*/, FunctionRef function) override {
    check(function);
    return ContextRef{++contexts_};
  }
  TextRef text(std::string_view text) override { return TextRef{intern(texts_, text)}; }
  AttributesRef attributes(std::string_view json) override { return AttributesRef{intern(texts_, json)}; }

  void enter(TrackRef track, Time /*time*/, FunctionRef function, AttributesRef /*attributes*/) override {
    info(track);
    check(function);
  }
  void leave(TrackRef track, Time /*time*/, AttributesRef /*attributes*/) override { info(track); }
  void slot(TrackRef track, Interval /*time*/, FunctionRef function, AttributesRef /*attributes*/,
            AttributesRef /*end_attributes*/) override {
    check(track, Arrival::any_order);
    check(function);
  }
  void sample(TrackRef track, Time /*time*/, ContextRef context) override {
    info(track);
    if (context != ContextRef::idle) check(track, Arrival::in_order);
  }
  void close_track(TrackRef track, Time /*time*/) override { info(track); }
  void map_track(TrackRef track, const MappedRecords& /*records*/) override {
    check(track, Arrival::in_order);
  }
  void map_ids(std::span<const std::pair<std::uint32_t, ContextRef>> /*contexts*/) override {}

  void send(const Channel& channel, Posting posting, const ArrowEnd& end, std::uint64_t /*bytes*/) override {
    receive(channel, posting, end, {});
  }
  void cancel_send(const Channel& channel, Posting posting) override { receive(channel, posting, {}, {}); }
  void receive(const Channel& channel, Posting /*posting*/, const ArrowEnd& end,
               std::optional<std::uint64_t> /*bytes*/) override {
    info(channel.sender);
    info(channel.receiver);
    check(end);
  }
  void send_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                    std::uint64_t bytes) override {
    send(channel, posting, end.end, bytes);
  }
  void receive_in_call(const Channel& channel, Posting posting, const KnownEnd& end,
                       std::optional<std::uint64_t> bytes) override {
    receive(channel, posting, end.end, bytes);
  }
  void link_start(LinkKey /*key*/, const ArrowEnd& end, const LinkInfo& /*info*/) override { check(end); }
  void link_end(LinkKey /*key*/, const ArrowEnd& end, const LinkInfo& /*info*/) override { check(end); }
  void flow_step(LinkKey /*key*/, const ArrowEnd& place, FlowStep /*step*/) override { check(place); }
  void arrow(const KnownEnd& from, const KnownEnd& to, Time /*posted*/, const LinkInfo& /*info*/) override {
    check(from.end);
    check(to.end);
  }
  void launch(std::uint64_t /*correlation*/, const KnownEnd& call, TextRef /*label*/) override {
    check(call.end);
  }
  void launched_work(std::uint64_t /*correlation*/, const KnownEnd& work) override { check(work.end); }
  void collective(const CollectiveCall& call) override { info(call.track); }
  void set_counter(CounterRef counter, Time /*time*/, double /*value*/) override { info(counter); }
  void add_to_counter(CounterRef counter, Time /*time*/, double /*change*/) override { info(counter); }
  void marker(const ArrowEnd& place, TextRef /*name*/, AttributesRef /*attributes*/) override {
    check(place);
  }

  void place_part(Time /*base*/, Time /*earliest*/) override {}
  void describe_recording(RecordingInfo /*info*/) override {}
  void infer_collectives() override {}
  void focus(Interval /*activity*/) override {}
  void warn(WarningKind /*kind*/, std::string_view message, std::uint64_t /*count*/) override {
    intern(texts_, message);
  }
  std::string scratch_folder() const override { return std::filesystem::temp_directory_path(); }
  void progress(double /*fraction*/) override {}

 private:
  using Numbers = std::unordered_map<std::string, std::uint32_t>;
  struct Track {
    TrackInfo info;
    Arrival arrival;
  };

  template <class Ref, class T>
  static Ref add(std::deque<T>& list, T value) {
    list.push_back(std::move(value));
    return static_cast<Ref>(list.size() - 1);
  }
  template <class T, class Ref>
  static T& at(std::deque<T>& list, Ref ref) {
    return list.at(static_cast<std::size_t>(ref));
  }
  static std::uint32_t intern(Numbers& numbers, std::string_view text) {
    return numbers.emplace(text, numbers.size()).first->second;
  }
  void check(FunctionRef function) const {
    if (static_cast<std::size_t>(function) >= functions_.size()) throw std::logic_error("unknown function");
  }
  void check(TrackRef track, Arrival arrival) {
    if (at(tracks_, track).arrival != arrival) throw std::logic_error("a call does not suit its track");
  }
  void check(const ArrowEnd& end) {
    if (end.track != TrackRef::none) info(end.track);
    if (end.process != ProcessRef::none) info(end.process);
  }

  std::deque<ProcessInfo> processes_;
  std::deque<Track> tracks_;
  std::deque<CounterInfo> counters_;
  std::deque<std::pair<std::string, MeaningHints>> described_;
  Numbers functions_;
  Numbers texts_;
  std::uint32_t contexts_ = 0;
};

}  // namespace rankscope::fuzz
