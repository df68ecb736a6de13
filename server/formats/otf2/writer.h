#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/system.h"
#include "common/time.h"
#include "server/formats/otf2/catalogue.h"
#include "server/formats/otf2/flow_event.h"
#include "server/formats/otf2/library.h"

namespace rankscope::otf2 {

/// One end of a message.
struct Envelope {
  std::uint32_t peer = 0;  ///< A rank in the communicator.
  OTF2_CommRef communicator = 0;
  std::uint32_t tag = 0;
  std::uint64_t bytes = 0;
};

struct CollectiveEnd {
  OTF2_CollectiveOp operation = OTF2_COLLECTIVE_OP_BARRIER;
  OTF2_CommRef communicator = 0;
  std::uint32_t root = OTF2_COLLECTIVE_ROOT_NONE;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
};

struct WriterOptions {
  std::string name = "traces";
  /// No event may be earlier. At most 0; times read back as they were written.
  Time earliest = 0;
  /// From 256 KiB to 16 MiB. Every location costs the writer and each reader one chunk.
  std::uint64_t chunk_size = OTF2_CHUNK_SIZE_MIN;
};

/// Writes an OTF2 archive, one location after another, holding one chunk of events at a time.
/// Every member throws if the library refuses or the disk is full.
///
///     ArchiveWriter writer(folder);
///     writer.begin_location({.process = 0});
///     writer.enter(10, 0);
///     writer.leave(20, 0);
///     writer.finish({.processes = {{"node1"}}, .regions = {{"main"}}});
class ArchiveWriter {
 public:
  /// Makes `folder` if need be. It must not hold an archive of this name, and gets none without `finish`.
  explicit ArchiveWriter(const std::filesystem::path& folder, WriterOptions options = {});

  /// Ends the location before. A process's first location stands for its rank.
  void begin_location(LocationInfo location);

  // Events of the current location, at times that never fall.

  void enter(Time time, OTF2_RegionRef region, OTF2_AttributeList* attributes = nullptr);
  void leave(Time time, OTF2_RegionRef region);
  void sample(Time time, OTF2_CallingContextRef context);
  /// With a request, it is non-blocking.
  void send(Time time, const Envelope& envelope, std::optional<std::uint64_t> request = std::nullopt);
  void complete_send(Time time, std::uint64_t request);
  void post_receive(Time time, std::uint64_t request);
  void receive(Time time, const Envelope& envelope, std::optional<std::uint64_t> request = std::nullopt);
  void cancel(Time time, std::uint64_t request);
  void begin_collective(Time time, std::optional<std::uint64_t> request = std::nullopt);
  void end_collective(Time time, const CollectiveEnd& end,
                      std::optional<std::uint64_t> request = std::nullopt);
  void counter(Time time, std::uint32_t id, double value);
  void flow(Time time, const FlowEvent& flow);

  /// Writes the definitions and the anchor, and returns the anchor's path. A process without a location
  /// gets an empty one.
  std::filesystem::path finish(const Catalogue& catalogue);

 private:
  void open_archive(std::uint64_t definition_chunk_size);
  void close_archive();
  void end_location();
  void end_batch();
  OTF2_TimeStamp ticks(Time time);
  void check(OTF2_ErrorCode status) const;

  std::filesystem::path folder_;
  WriterOptions options_;
  TemporaryFolder staging_;
  Owned<OTF2_Archive, OTF2_Archive_Close> archive_;
  std::size_t batch_start_ = 0;
  OTF2_EvtWriter* events_ = nullptr;
  std::vector<LocationInfo> locations_;
  Time latest_ = 0;
};

}  // namespace rankscope::otf2
