#pragma once

#include <deque>
#include <map>
#include <set>

#include "server/formats/gpu/gpu_recorder.h"
#include "server/formats/xplane/meanings.h"
#include "server/formats/xplane/survey.h"

namespace rankscope::xplane {

/// What the planes of one part have in common.
struct PartState {
  TraceSink& sink;
  Walker& walker;
  ProcessRef process;
  Time start;  ///< Of the profile, since the epoch. The part's times count from it.
  GpuRecorder gpu{sink};
  Time earliest = kTimeLimit;
};

/// Passes the events of one plane to the sink.
class PlaneReader {
 public:
  /// `number` is the plane's place in its file.
  PlaneReader(PartState& part, const Plane& plane, std::size_t number);
  void run();

 private:
  /// The lines that have one id.
  struct Track {
    TrackRef ref;
    LineUse use;
    bool is_taken;
    std::uint64_t slots = 0;
    bool has_work = false;
    bool has_steps = false;
  };
  struct Kind {
    std::string name;
    std::string_view long_name;
    std::vector<Stat> stats;
    EventFacts facts;
    Role operation = Role::kernel;
    CollectiveKind collective = CollectiveKind::other;
    // These are made when they are first needed.
    std::optional<AttributesRef> attributes;
    TextRef label = TextRef::none;
    FunctionRef function = FunctionRef::none;
    // Where it was last described, and as what.
    const Track* track = nullptr;
    Role role = Role::work;
    std::optional<Meaning> meaning;
  };

  void read_line(const Line& line);
  void read_event(std::string_view bytes, Extent extent, Time line_start, Track& track);
  void add_slot(Interval time, Kind& kind, const EventFacts& facts, Track& track);
  void add_marker(Time time, Kind& kind, const EventFacts& facts, const Track& track);
  void describe(Kind& kind, Role role, Track& track);
  void finish_tracks();

  Track& track_of(const Line& line);
  Kind& kind_of(std::uint64_t id, std::uint64_t offset);
  AttributesRef attributes(std::span<const Stat> stats, std::string_view long_name = {});
  void warn(WarningKind kind, std::string_view what, std::uint64_t offset, std::uint64_t count = 1);

  PartState& part_;
  TraceSink& sink_;
  const Plane& plane_;
  std::size_t number_;
  bool takes_rest_;  ///< Whether this share keeps what is no slot: markers, counters and links.
  std::optional<std::uint32_t> device_;
  std::optional<std::int64_t> pid_;
  bool has_markers_;
  std::map<std::int64_t, Track> tracks_;
  std::deque<Kind> kinds_;
  IdMap<Kind*> kinds_by_id_;
  std::map<std::string, CounterRef, std::less<>> counters_;
  std::set<FunctionRef> work_;
  std::set<std::pair<FunctionRef, const Track*>> ranges_;
  std::vector<Stat> stats_;  ///< Of the current event.
  std::string json_;
};

}  // namespace rankscope::xplane
