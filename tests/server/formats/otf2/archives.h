#pragma once

#include <filesystem>

#include "server/formats/otf2/writer.h"
#include "tests/serving/trace_dump.h"
#include "tests/support/scratch.h"

namespace rankscope::otf2 {

using testing::Lines;
using testing::lines_of;
using testing::slots_of;
using testing::TraceDump;

enum TestRegion : OTF2_RegionRef { kMain, kA, kB, kC };
enum TestCommunicator : OTF2_CommRef { kWorld, kReversed, kSelf };

/// Ranks on one host each, with the regions and communicators above and one accumulated counter.
Catalogue catalogue_of(std::uint32_t ranks);

/// "sender receiver sent received bytes" for each message.
Lines messages_of(const TraceDump& dump);

/// A writer with a folder of its own.
class TestArchive : testing::ScratchFolder, public ArchiveWriter {
 public:
  explicit TestArchive(WriterOptions options = {}) : ArchiveWriter(path(), std::move(options)) {}

  /// Begins a location with `main` open from 0, so that it is a track.
  void begin_thread(std::uint32_t rank) {
    begin_location({rank});
    enter(0, kMain);
  }
  TraceDump dump(const Catalogue& catalogue) { return testing::dump_trace({finish(catalogue)}); }
};

/// Two ranks. In each round of 100 ns, rank 0 sends to rank 1 within `a`, and both meet within `b`.
std::filesystem::path write_rounds(const std::filesystem::path& folder, int rounds);

/// An archive written straight through libotf2, for what ArchiveWriter never writes.
class RawArchive {
 public:
  RawArchive();

  OTF2_EvtWriter* events(OTF2_LocationRef location) { return OTF2_Archive_GetEvtWriter(archive_, location); }
  OTF2_DefWriter* local(OTF2_LocationRef location) { return OTF2_Archive_GetDefWriter(archive_, location); }
  OTF2_GlobalDefWriter* global() { return OTF2_Archive_GetGlobalDefWriter(archive_); }

  OTF2_StringRef text(const char* text);
  void clock(std::uint64_t ticks_per_second = 1'000'000'000, std::uint64_t offset = 0);
  void region(OTF2_RegionRef id, const char* name, OTF2_RegionRole role = OTF2_REGION_ROLE_FUNCTION,
              OTF2_Paradigm paradigm = OTF2_PARADIGM_USER);
  void process(OTF2_LocationGroupRef id, OTF2_SystemTreeNodeRef node = OTF2_UNDEFINED_SYSTEM_TREE_NODE);
  void location(OTF2_LocationRef id, OTF2_LocationGroupRef group, const char* name = "thread",
                OTF2_LocationType type = OTF2_LOCATION_TYPE_CPU_THREAD);
  void group(OTF2_GroupRef id, OTF2_GroupType type, const std::vector<std::uint64_t>& members,
             OTF2_GroupFlag flags = OTF2_GROUP_FLAG_NONE);
  void call(OTF2_LocationRef location, OTF2_RegionRef region, OTF2_TimeStamp begin, OTF2_TimeStamp end);

  /// Closes the archive and imports it.
  TraceDump dump();

 private:
  testing::ScratchFolder folder_;
  OTF2_Archive* archive_;
  OTF2_StringRef texts_ = 0;
};

}  // namespace rankscope::otf2
