#include <deque>

#include "server/derive/descriptions.h"
#include "server/export/otf2/side_events.h"

namespace rankscope {
namespace otf2 {
namespace {

Catalogue::Region region_of(const Trace& trace, FunctionId function) {
  const FunctionRecord& record = trace.functions()[function];
  Catalogue::Region region{.name = std::string(trace.text(record.name)),
                           .source_file = std::string(trace.text(record.source_file)),
                           .source_line = record.source_line,
                           .facts = facts_of(function_info(trace, function))};
  const Meaning meaning = trace.meaning(function);
  if (meaning.category == Category::gpu) region.paradigm = OTF2_PARADIGM_CUDA;
  if (meaning.category == Category::io) region.role = OTF2_REGION_ROLE_FILE_IO;
  if (meaning.category == Category::synchronisation) region.role = OTF2_REGION_ROLE_THREAD_WAIT;
  if (involves_other_processes(meaning.role)) {
    // Other tools draw messages and collectives only for MPI.
    region.paradigm = OTF2_PARADIGM_MPI;
    region.role = meaning.role == Role::barrier                 ? OTF2_REGION_ROLE_BARRIER
                  : meaning.collective != CollectiveKind::other ? OTF2_REGION_ROLE_COLL_OTHER
                                                                : OTF2_REGION_ROLE_POINT2POINT;
  }
  return region;
}

/// The archive's tree has no root.
OTF2_CallingContextRef context_ref(ContextId context) {
  return context == kIdle ? OTF2_UNDEFINED_CALLING_CONTEXT : context - 1;
}

/// Writes one location after another, merging a track's calls with its other events.
class LocationWriter {
 public:
  LocationWriter(Exporting& exporting, ArchiveWriter& archive, ExternalSorter<SideEvent>& events)
      : out_(exporting),
        trace_(exporting.trace),
        attributes_(trace_),
        archive_(archive),
        events_(events),
        next_(events.next()) {}

  void write_track(Location location) {
    write_trackless_before(location);
    const TrackRecord& track = trace_.track(location.track);
    const TrackInfo info = track_info(trace_, out_.subtrace, location.track);
    begin(location, name_with_lane(trace_, track),
          info.kind == TrackKind::gpu ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD,
          facts_of(info));
    track.sampled != 0 ? write_samples() : write_calls();
    write_events_until(kTimeLimit, kNone);
  }

  void write_trackless_before(Location end) {
    while (next_ != nullptr && next_->at.location < end) {
      begin(next_->at.location, "other events", OTF2_LOCATION_TYPE_CPU_THREAD);
      write_events_until(kTimeLimit, kNone);
    }
  }

 private:
  void begin(Location location, std::string name, OTF2_LocationType type, std::string facts = "") {
    location_ = location;
    archive_.begin_location({location.rank, std::move(name), type, std::move(facts)});
  }

  void write_samples() {
    for_each_sample(trace_, location_.track, out_.subtrace.window, [&](Time time, ContextId context) {
      write_events_until(time, kNone);
      archive_.sample(time, context_ref(context));
    });
  }

  void write_calls() {
    SlotCursor cursor(trace_, location_.track, out_.subtrace.window);
    const CallTree& tree = trace_.tree();
    const auto enter = [&](const Slot& slot) {
      write_events_until(slot.time.begin, tree.function(tree.parent(slot.context)));
      archive_.enter(slot.time.begin, tree.function(slot.context));
      if (!cursor.attributes(slot, attributes_).empty())
        out_.warnings.add("attributes_left_out", "a call's attributes were left out");
    };
    const auto leave = [&](const Slot& slot) {
      write_events_until(slot.time.end, tree.function(slot.context));
      archive_.leave(slot.time.end, tree.function(slot.context));
    };
    for_each_call(cursor, enter, leave);
  }

  /// Before a step at `time` that ends a stretch in `function`: all that is earlier, or belongs in that
  /// stretch.
  void write_events_until(Time time, FunctionId function) {
    out_.count_event();
    const auto is_due = [&](const SideEvent& event) {
      return event.at.time < time ||
             (event.at.call_end <= time && (event.function == function || event.function == kNone));
    };
    for (; !held_back_.empty() && is_due(held_back_.front()); held_back_.pop_front())
      write(held_back_.front());
    for (; next_ != nullptr && next_->at.location == location_ && next_->at.time <= time;
         next_ = events_.next()) {
      if (next_->is_of_collective() && (!held_back_.empty() || !is_due(*next_))) {
        held_back_.push_back(*next_);
      } else if (is_due(*next_)) {
        write(*next_);
      } else {
        return;
      }
    }
  }

  void write(const SideEvent& event) {
    const Time time = event.at.time;
    const auto request_if = [&](bool needed) { return needed ? std::optional(event.serial) : std::nullopt; };
    switch (event.type) {
      case SideEvent::Type::send:
        return archive_.send(time, std::get<Envelope>(event.content));
      case SideEvent::Type::post:
        return archive_.post_receive(time, event.serial);
      case SideEvent::Type::receive:
        return archive_.receive(time, std::get<Envelope>(event.content), request_if(event.is_nonblocking));
      case SideEvent::Type::begin_collective:  // Only one at a time can be blocking.
        if (!event.is_nonblocking && blocking_collective_ == 0) blocking_collective_ = event.serial;
        return archive_.begin_collective(time, request_if(blocking_collective_ != event.serial));
      case SideEvent::Type::end_collective:
        archive_.end_collective(time, std::get<CollectiveEnd>(event.content),
                                request_if(blocking_collective_ != event.serial));
        if (blocking_collective_ == event.serial) blocking_collective_ = 0;
        return;
      case SideEvent::Type::counter: {
        const auto [counter, value] = std::get<SideEvent::CounterValue>(event.content);
        return archive_.counter(time, counter, value);
      }
      case SideEvent::Type::flow:
        return archive_.flow(time, std::get<FlowEvent>(event.content));
    }
  }

  Exporting& out_;
  const Trace& trace_;
  AttributeReader attributes_;
  ArchiveWriter& archive_;
  ExternalSorter<SideEvent>& events_;
  const SideEvent* next_;
  /// Ends of collectives that wait for a later step of their instant, while messages of inner calls pass
  /// them.
  std::deque<SideEvent> held_back_;
  Location location_;
  std::uint64_t blocking_collective_ = 0;  ///< The serial of the one that is open.
};

void define_functions(const Trace& trace, Catalogue& catalogue) {
  for (FunctionId function = 0; function < trace.functions().size(); ++function)
    catalogue.regions.push_back(region_of(trace, function));
  if (!trace.manifest().sampled) return;
  for (ContextId context = 1; context < trace.tree().size(); ++context)
    catalogue.contexts.push_back({trace.tree().function(context), context_ref(trace.tree().parent(context))});
}

void count_what_is_left_out(Exporting& exporting) {
  const Subtrace& subtrace = exporting.subtrace;
  for (auto markers = merged(exporting.trace.markers(), subtrace.window);
       const Marker* marker = markers.next();) {
    if (subtrace.places(*marker)) exporting.warnings.add("marker_left_out", "a marker was left out");
  }
}

void write_archive(Exporting& exporting, const std::filesystem::path& folder) {
  const Trace& trace = exporting.trace;
  TraceFacts facts = trace_facts(trace, exporting.subtrace);
  // The import counts again those that the archive holds. A store of version 1 has none of them.
  if (merged(trace.unreceived_sends(), Interval::everything()).next() != nullptr)
    std::erase_if(facts.warnings, [](const CarriedWarning& one) { return one.kind == "unmatched_send"; });
  Catalogue catalogue{.facts = facts_of(facts)};
  RankTable ranks(exporting);
  ExternalSorter<SideEvent> events(exporting.sort_space().share(2));
  const Time earliest = collect_side_events(exporting, ranks, events, catalogue);
  define_functions(trace, catalogue);

  ArchiveWriter archive(folder, {.earliest = std::min(earliest, trace.manifest().span.begin)});
  LocationWriter locations(exporting, archive, events);
  for (std::size_t done = 0; const TrackId track : exporting.subtrace.tracks) {
    exporting.begin_track(done++);
    locations.write_track(ranks.location_of(trace.track(track).process, track));
  }
  locations.write_trackless_before({kNone, kNone});
  archive.finish(catalogue);
}

}  // namespace
}  // namespace otf2

void export_otf2(Exporting& exporting) {
  const std::filesystem::path folder = exporting.scratch() / "archive";
  otf2::write_archive(exporting, folder);
  otf2::count_what_is_left_out(exporting);
  exporting.send_folder(folder);
}

}  // namespace rankscope
