#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {

Catalogue catalogue_of(std::uint32_t ranks) {
  Catalogue catalogue{.regions = {{"main"}, {"a"}, {"b"}, {"c"}},
                      .communicators = {{"world"}, {"reversed"}, {"self"}},
                      .counters = {{"energy", "J", true}}};
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    catalogue.processes.push_back({"host" + std::to_string(rank)});
    catalogue.communicators[kWorld].ranks.push_back(rank);
    catalogue.communicators[kReversed].ranks.push_back(ranks - 1 - rank);
  }
  return catalogue;
}

Lines messages_of(const TraceDump& dump) {
  return lines_of(dump.arrows, {"from_process", "to_process", "send_ns", "receive_ns", "bytes"});
}

std::filesystem::path write_rounds(const std::filesystem::path& folder, int rounds) {
  ArchiveWriter writer(folder);
  for (std::uint32_t rank = 0; rank < 2; ++rank) {
    writer.begin_location({rank});
    for (Time start = 0; start < 100 * rounds; start += 100) {
      writer.enter(start, kA);
      if (rank == 0) writer.send(start + 10, {1, kWorld, 7, 64});
      if (rank == 1) writer.post_receive(start + 10, 1);
      if (rank == 1) writer.receive(start + 20, {0, kWorld, 7, 64}, 1);
      writer.leave(start + 30, kA);
      writer.counter(start + 30, 0, static_cast<double>(start));
      writer.enter(start + 40, kB);
      writer.begin_collective(start + 40);
      writer.end_collective(start + 50, {});
      writer.leave(start + 50, kB);
    }
  }
  return writer.finish(catalogue_of(2));
}

RawArchive::RawArchive()
    : archive_(OTF2_Archive_Open(folder_.path().c_str(), "raw", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                 OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)) {
  static const OTF2_FlushCallbacks kFlush = {
      [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }};
  OTF2_Archive_SetFlushCallbacks(archive_, &kFlush, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
  OTF2_Archive_OpenEvtFiles(archive_);
  OTF2_Archive_OpenDefFiles(archive_);
}

OTF2_StringRef RawArchive::text(const char* text) {
  OTF2_GlobalDefWriter_WriteString(global(), texts_, text);
  return texts_++;
}

void RawArchive::clock(std::uint64_t ticks_per_second, std::uint64_t offset) {
  OTF2_GlobalDefWriter_WriteClockProperties(global(), ticks_per_second, offset, 1, OTF2_UNDEFINED_TIMESTAMP);
}

void RawArchive::region(OTF2_RegionRef id, const char* name, OTF2_RegionRole role, OTF2_Paradigm paradigm) {
  OTF2_GlobalDefWriter_WriteRegion(global(), id, text(name), text("canonical"), OTF2_UNDEFINED_STRING, role,
                                   paradigm, OTF2_REGION_FLAG_NONE, OTF2_UNDEFINED_STRING, 0, 0);
}

void RawArchive::process(OTF2_LocationGroupRef id, OTF2_SystemTreeNodeRef node) {
  OTF2_GlobalDefWriter_WriteLocationGroup(global(), id, text(""), OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
                                          OTF2_UNDEFINED_LOCATION_GROUP);
}

void RawArchive::location(OTF2_LocationRef id, OTF2_LocationGroupRef group, const char* name,
                          OTF2_LocationType type) {
  OTF2_GlobalDefWriter_WriteLocation(global(), id, text(name), type, 2, group);
  events(id);
  local(id);
}

void RawArchive::group(OTF2_GroupRef id, OTF2_GroupType type, const std::vector<std::uint64_t>& members,
                       OTF2_GroupFlag flags) {
  OTF2_GlobalDefWriter_WriteGroup(global(), id, text(""), type, OTF2_PARADIGM_MPI, flags, members.size(),
                                  members.data());
}

void RawArchive::call(OTF2_LocationRef location, OTF2_RegionRef region, OTF2_TimeStamp begin,
                      OTF2_TimeStamp end) {
  OTF2_EvtWriter_Enter(events(location), nullptr, begin, region);
  OTF2_EvtWriter_Leave(events(location), nullptr, end, region);
}

TraceDump RawArchive::dump() {
  OTF2_Archive_Close(archive_);
  return testing::dump_trace({folder_.path()});
}

}  // namespace rankscope::otf2
