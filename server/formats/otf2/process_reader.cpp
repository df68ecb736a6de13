#include "server/formats/otf2/process_reader.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "server/formats/facts/facts.h"
#include "server/formats/otf2/flow_event.h"
#include "server/formats/otf2/location_events.h"

namespace rankscope::otf2 {
namespace {

constexpr std::uint64_t kEventsBetweenReports = 1 << 18;

/// What is assumed of a file within a SION container.
const Survey kUnsurveyed = {.records = UINT64_MAX, .uses = Survey::kMpi | Survey::kRequests};

TrackKind track_kind(OTF2_LocationType type) {
  if (type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM) return TrackKind::gpu;
  return type == OTF2_LOCATION_TYPE_METRIC ? TrackKind::other : TrackKind::thread;
}

/// The share of each location. Those that communicate have requests and an order of collectives in common, so
/// they all go to the first. Each of the others goes, from the largest down, to the share that has least.
std::vector<std::uint32_t> deal_locations(const std::vector<Survey>& surveys, std::uint32_t share_count) {
  std::vector<std::size_t> order(surveys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
    return std::pair(surveys[i].communicates(), surveys[i].records);
  });
  std::vector<std::uint32_t> shares(surveys.size());
  std::vector<std::uint64_t> loads(share_count);
  for (const std::size_t i : order) {
    if (!surveys[i].communicates()) shares[i] = std::ranges::min_element(loads) - loads.begin();
    loads[shares[i]] += surveys[i].records;
  }
  return shares;
}

/// Which corrections a location's definitions hold.
struct Corrections {
  bool of_ids = false;
  bool of_clock = false;

  void listen(OTF2_Reader* handle, OTF2_DefReader* reader) {
    const Owned<OTF2_DefReaderCallbacks, OTF2_DefReaderCallbacks_Delete> table(OTF2_DefReaderCallbacks_New());
    OTF2_DefReaderCallbacks_SetMappingTableCallback(table.get(), note<&Corrections::of_ids>);
    OTF2_DefReaderCallbacks_SetClockOffsetCallback(table.get(), note<&Corrections::of_clock>);
    OTF2_Reader_RegisterDefCallbacks(handle, reader, table.get(), this);
  }
  template <auto kind, class... Fields>
  static OTF2_CallbackCode note(void* self, Fields... /*fields*/) {
    static_cast<Corrections*>(self)->*kind = true;
    return OTF2_CALLBACK_SUCCESS;
  }
};

class ProcessReader {
 public:
  ProcessReader(const Archive& archive, ProcessIndex process, TraceSink& sink)
      : anchor_(archive.anchor),
        locations_(archive.topology.processes()[process].locations),
        process_(process),
        sink_(sink),
        share_(sink.own_share()),
        part_(archive, process, sink) {}

  void read() {
    for (const auto& location : locations_) surveys_.push_back(survey_events(location.id));
    if (share_.number == 0 && std::ranges::count_if(surveys_, &Survey::has_requests) > 1) rehearse_requests();
    const std::vector<std::uint32_t> shares = deal_locations(surveys_, share_.count);
    const Definitions& definitions = part_.archive.definitions;
    std::int64_t threads = 0;
    for (std::size_t i = 0; i < locations_.size(); ++i) {
      TrackInfo track{.process = part_.peers.self(),
                      .name = std::string(definitions.text(locations_[i].name)),
                      .kind = track_kind(locations_[i].type),
                      .order = static_cast<std::int64_t>(i)};
      if (track.kind == TrackKind::thread) track.thread = threads++;
      if (track.kind == TrackKind::gpu) track.device = device_of(locations_[i]);
      if (definitions.is_by_rankscope) track.identity = location_identity(process_, i);
      read_facts(definitions.facts(find_in(definitions.location_properties, locations_[i].id)), track);
      if (surveys_[i].records == 0 || shares[i] != share_.number) continue;
      sink_.move_to((i + 1) << LocationEvents::kPositionBits);
      read_location(i, sink_.add_track(std::move(track), Arrival::in_order));
    }
  }

 private:
  /// Each GPU is a group of locations. They are numbered from 0 in each process.
  std::uint32_t device_of(const Definitions::Location& stream) {
    if (std::ranges::count(devices_, stream.group) == 0) devices_.push_back(stream.group);
    return static_cast<std::uint32_t>(std::ranges::find(devices_, stream.group) - devices_.begin());
  }

  /// A survey without records if the file cannot be read; then `if_lost` is the warning's kind.
  Survey survey_file(const std::string& path, FileKind kind, std::optional<WarningKind> if_lost) {
    if (anchor_.uses_sion) return kUnsurveyed;
    try {
      return kind == FileKind::events ? survey(path, kind, anchor_.event_chunk_size, sink_.wanted_fraction())
                                      : survey(path, kind, anchor_.definition_chunk_size);
    } catch (const Error& error) {
      if (access(path.c_str(), R_OK) == 0) throw;  // The system's fault, not the file's.
      if (if_lost) sink_.warn(*if_lost, error.what());
      return {};
    }
  }

  Survey survey_events(OTF2_LocationRef location) {
    const std::string path = anchor_.events_of(location);
    const bool reports = share_.number == 0;
    Survey found = survey_file(path, FileKind::events,
                               reports ? std::optional(WarningKind("missing_events")) : std::nullopt);
    if (found.damage_at && reports)
      warn_of_events(path, fmt::format("cut or damaged at byte {}", *found.damage_at));
    return found;
  }

  void warn_of_events(std::string_view path, std::string_view damage) {
    sink_.warn("damaged_events", fmt::format("{} is {}; its later events are lost", path, damage));
  }

  void rehearse_requests() {
    part_.requests.set_rehearsing(true);
    for (std::size_t i = 0; i < locations_.size(); ++i) {
      if (surveys_[i].has_requests()) read_location(i, TrackRef::none);
    }
    part_.requests.set_rehearsing(false);
  }

  /// Each location gets a handle of its own, since libotf2 searches those of a handle one by one.
  void read_location(std::size_t index, TrackRef track) {
    const OTF2_LocationRef id = locations_[index].id;
    const bool reports = track != TrackRef::none;
    const ReaderHandle handle = open_handle(anchor_);
    OTF2_Reader_SelectLocation(handle.get(), id);
    const Corrections corrections = install_corrections(handle.get(), id, reports);

    const std::string path = anchor_.events_of(id);
    OTF2_Reader_OpenEvtFiles(handle.get());
    OTF2_EvtReader* reader = OTF2_Reader_GetEvtReader(handle.get(), id);
    if (reader == nullptr) fail(ErrorCode::system, "libotf2 cannot read {} ({})", path, take_library_error());
    // Otherwise the library looks for them again at every event.
    OTF2_EvtReader_ApplyMappingTables(reader, corrections.of_ids);
    OTF2_EvtReader_ApplyClockOffsets(reader, corrections.of_clock);
    LocationEvents events(part_, locations_[index], index, track, surveys_[index].spikes);
    events.listen(handle.get(), reader);
    const std::uint64_t total = surveys_[index].records;
    for (std::uint64_t done = 0; done < total;) {
      const std::uint64_t wanted = std::min(total - done, kEventsBetweenReports);
      std::uint64_t got = 0;
      const auto status = OTF2_Reader_ReadLocalEvents(handle.get(), reader, wanted, &got);
      events.check();
      done += got;
      if (status != OTF2_SUCCESS && reports)
        warn_of_events(path, fmt::format("damaged after event {}", done));
      if (status != OTF2_SUCCESS || got < wanted) break;
      const double share = static_cast<double>(done) / static_cast<double>(total);
      sink_.progress(reports ? (static_cast<double>(index) + share) / static_cast<double>(locations_.size())
                             : 0);
    }
    events.finish(path);
    OTF2_Reader_CloseEvtReader(handle.get(), reader);
    OTF2_Reader_CloseEvtFiles(handle.get());
  }

  /// Reading a location's definitions makes the library translate its ids and correct its clock.
  Corrections install_corrections(OTF2_Reader* handle, OTF2_LocationRef id, bool reports) {
    const std::string path = anchor_.definitions_of(id);
    const Survey file =
        survey_file(path, FileKind::definitions,
                    reports ? std::optional(WarningKind("missing_local_definitions")) : std::nullopt);
    bool intact = !file.damage_at;
    Corrections found;
    if (file.records > 0) {
      OTF2_Reader_OpenDefFiles(handle);
      if (OTF2_DefReader* reader = OTF2_Reader_GetDefReader(handle, id)) {
        found.listen(handle, reader);
        std::uint64_t got = 0;
        intact &= OTF2_Reader_ReadLocalDefinitions(handle, reader, file.records, &got) == OTF2_SUCCESS;
        OTF2_Reader_CloseDefReader(handle, reader);
      } else {
        intact = anchor_.uses_sion;
      }
      OTF2_Reader_CloseDefFiles(handle);
    }
    if (intact || !reports) return found;
    sink_.warn("damaged_local_definitions",
               fmt::format("{} is cut or damaged{}, so the names and times of its location may be wrong",
                           path, file.damage_at ? fmt::format(" at byte {}", *file.damage_at) : ""));
    return found;
  }

  const Anchor& anchor_;
  const std::vector<Definitions::Location>& locations_;
  ProcessIndex process_;
  TraceSink& sink_;
  Share share_;
  PartState part_;
  std::vector<OTF2_LocationGroupRef> devices_;
  std::vector<Survey> surveys_;
};

}  // namespace

void read_process(const Archive& archive, ProcessIndex process, TraceSink& sink) {
  ProcessReader(archive, process, sink).read();
}

}  // namespace rankscope::otf2
