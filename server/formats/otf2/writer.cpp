#include "server/formats/otf2/writer.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "common/error.h"
#include "common/version.h"

namespace rankscope::otf2 {
namespace {

namespace fs = std::filesystem;

/// libotf2 searches an archive's locations one by one, so many are written in batches, each as an archive
/// of its own that adds to one folder.
constexpr std::size_t kLocationsPerBatch = 256;

const OTF2_FlushCallbacks kFlushWhenFull = {
    .otf2_pre_flush = [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType {
      return OTF2_FLUSH;
    }};

/// Refusing a second chunk makes the library write the first.
const OTF2_MemoryCallbacks kOneChunk = {
    .otf2_allocate = [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t size) -> void* {
      return *chunk == nullptr ? *chunk = std::malloc(size) : nullptr;
    },
    .otf2_free_all = [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk,
                        bool) { std::free(std::exchange(*chunk, nullptr)); }};

/// A definition must fit in a chunk, and the largest lists every rank.
std::uint64_t definition_chunk_size(const Catalogue& catalogue) {
  constexpr std::uint64_t kBytesPerMember = 10;
  const std::uint64_t chunks = catalogue.processes.size() * kBytesPerMember / OTF2_CHUNK_SIZE_MIN + 1;
  return std::min(chunks * OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
}

fs::path prepared_folder(const fs::path& folder, const std::string& name) {
  if (fs::exists(folder / name)) {
    fail(ErrorCode::bad_request, "{} exists already; remove it, or write to another folder",
         (folder / name).string());
  }
  std::error_code ignored;  // Writing in it names the cause.
  fs::create_directories(folder, ignored);
  return folder;
}

/// Both ends of a message have the same fields, and their non-blocking forms a request as well.
template <auto blocking, auto nonblocking>
OTF2_ErrorCode write_message_end(OTF2_EvtWriter* events, OTF2_TimeStamp time, const Envelope& envelope,
                                 std::optional<std::uint64_t> request) {
  const auto [peer, communicator, tag, bytes] = envelope;
  return request ? nonblocking(events, nullptr, time, peer, communicator, tag, bytes, *request)
                 : blocking(events, nullptr, time, peer, communicator, tag, bytes);
}

}  // namespace

ArchiveWriter::ArchiveWriter(const fs::path& folder, WriterOptions options)
    : folder_(prepared_folder(folder, options.name)),
      options_(std::move(options)),
      staging_(folder_, "unfinished") {
  fs::create_directory(staging_.path() / options_.name);
}

void ArchiveWriter::begin_location(LocationInfo location) {
  end_location();
  if (locations_.size() - batch_start_ == kLocationsPerBatch) end_batch();
  if (!archive_) {
    open_archive(OTF2_CHUNK_SIZE_MIN);
    check(OTF2_Archive_OpenEvtFiles(archive_.get()));
  }
  events_ = OTF2_Archive_GetEvtWriter(archive_.get(), locations_.size());
  if (events_ == nullptr) check(OTF2_ERROR_INVALID);
  locations_.push_back(std::move(location));
}

void ArchiveWriter::enter(Time time, OTF2_RegionRef region, OTF2_AttributeList* attributes) {
  check(OTF2_EvtWriter_Enter(events_, attributes, ticks(time), region));
}

void ArchiveWriter::leave(Time time, OTF2_RegionRef region) {
  check(OTF2_EvtWriter_Leave(events_, nullptr, ticks(time), region));
}

void ArchiveWriter::sample(Time time, OTF2_CallingContextRef context) {
  check(OTF2_EvtWriter_CallingContextSample(events_, nullptr, ticks(time), context, 1, 0));
}

void ArchiveWriter::send(Time time, const Envelope& envelope, std::optional<std::uint64_t> request) {
  check(write_message_end<OTF2_EvtWriter_MpiSend, OTF2_EvtWriter_MpiIsend>(events_, ticks(time), envelope,
                                                                           request));
}

void ArchiveWriter::complete_send(Time time, std::uint64_t request) {
  check(OTF2_EvtWriter_MpiIsendComplete(events_, nullptr, ticks(time), request));
}

void ArchiveWriter::post_receive(Time time, std::uint64_t request) {
  check(OTF2_EvtWriter_MpiIrecvRequest(events_, nullptr, ticks(time), request));
}

void ArchiveWriter::receive(Time time, const Envelope& envelope, std::optional<std::uint64_t> request) {
  check(write_message_end<OTF2_EvtWriter_MpiRecv, OTF2_EvtWriter_MpiIrecv>(events_, ticks(time), envelope,
                                                                           request));
}

void ArchiveWriter::cancel(Time time, std::uint64_t request) {
  check(OTF2_EvtWriter_MpiRequestCancelled(events_, nullptr, ticks(time), request));
}

void ArchiveWriter::begin_collective(Time time, std::optional<std::uint64_t> request) {
  check(request ? OTF2_EvtWriter_NonBlockingCollectiveRequest(events_, nullptr, ticks(time), *request)
                : OTF2_EvtWriter_MpiCollectiveBegin(events_, nullptr, ticks(time)));
}

void ArchiveWriter::end_collective(Time time, const CollectiveEnd& end,
                                   std::optional<std::uint64_t> request) {
  const auto [operation, communicator, root, sent, received] = end;
  check(request ? OTF2_EvtWriter_NonBlockingCollectiveComplete(events_, nullptr, ticks(time), operation,
                                                               communicator, root, sent, received, *request)
                : OTF2_EvtWriter_MpiCollectiveEnd(events_, nullptr, ticks(time), operation, communicator,
                                                  root, sent, received));
}

void ArchiveWriter::counter(Time time, std::uint32_t id, double value) {
  const OTF2_Type type = OTF2_TYPE_DOUBLE;
  const OTF2_MetricValue field = {.floating_point = value};
  check(OTF2_EvtWriter_Metric(events_, nullptr, ticks(time), id, 1, &type, &field));
}

void ArchiveWriter::flow(Time time, const FlowEvent& flow) {
  check(write_flow_event(events_, ticks(time), flow));
}

fs::path ArchiveWriter::finish(const Catalogue& catalogue) {
  std::vector<bool> has_location(catalogue.processes.size());
  for (const LocationInfo& location : locations_) has_location.at(location.process) = true;
  for (std::uint32_t process = 0; process < has_location.size(); ++process) {
    if (!has_location[process]) begin_location({.process = process});
  }
  end_location();
  end_batch();

  open_archive(definition_chunk_size(catalogue));
  check(OTF2_Archive_SetCreator(archive_.get(), fmt::format("rankscope {}", version()).c_str()));
  OTF2_GlobalDefWriter* definitions = OTF2_Archive_GetGlobalDefWriter(archive_.get());
  check(OTF2_GlobalDefWriter_WriteClockProperties(definitions, 1'000'000'000, -options_.earliest, latest_ + 1,
                                                  OTF2_UNDEFINED_TIMESTAMP));
  write_catalogue(definitions, catalogue, locations_);
  close_archive();
  for (const char* ending : {"", ".def", ".otf2"}) {
    fs::rename(staging_.path() / (options_.name + ending), folder_ / (options_.name + ending));
  }
  return folder_ / (options_.name + ".otf2");
}

void ArchiveWriter::open_archive(std::uint64_t definition_chunk_size) {
  // The library insists on making the locations' folder, so the real one steps aside meanwhile.
  const fs::path files = staging_.path() / options_.name;
  const fs::path aside = staging_.path() / (options_.name + ".aside");
  fs::rename(files, aside);
  capture_library_errors();
  archive_.reset(OTF2_Archive_Open(staging_.path().c_str(), options_.name.c_str(), OTF2_FILEMODE_WRITE,
                                   options_.chunk_size, definition_chunk_size, OTF2_SUBSTRATE_POSIX,
                                   OTF2_COMPRESSION_NONE));
  if (!archive_) check(OTF2_ERROR_INVALID);
  check(OTF2_Archive_SetFlushCallbacks(archive_.get(), &kFlushWhenFull, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive_.get(), &kOneChunk, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_.get()));
  fs::rename(aside, files);
}

void ArchiveWriter::close_archive() {
  archive_.reset();
  if (library_has_failed()) check(OTF2_ERROR_INVALID);
}

void ArchiveWriter::end_location() {
  if (events_ == nullptr) return;
  check(OTF2_EvtWriter_GetNumberOfEvents(events_, &locations_.back().events));
  check(OTF2_Archive_CloseEvtWriter(archive_.get(), std::exchange(events_, nullptr)));
}

void ArchiveWriter::end_batch() {
  if (!archive_) return;
  check(OTF2_Archive_CloseEvtFiles(archive_.get()));
  check(OTF2_Archive_OpenDefFiles(archive_.get()));
  for (; batch_start_ < locations_.size(); ++batch_start_) {
    check(
        OTF2_Archive_CloseDefWriter(archive_.get(), OTF2_Archive_GetDefWriter(archive_.get(), batch_start_)));
  }
  check(OTF2_Archive_CloseDefFiles(archive_.get()));
  close_archive();
}

OTF2_TimeStamp ArchiveWriter::ticks(Time time) {
  if (time < options_.earliest) {
    fail(ErrorCode::internal, "an event at {} ns lies before the start of its OTF2 archive", time);
  }
  latest_ = std::max(latest_, time);
  return time - options_.earliest;
}

void ArchiveWriter::check(OTF2_ErrorCode status) const {
  if (status == OTF2_SUCCESS) return;
  fail(ErrorCode::system, "cannot write the OTF2 archive in {}: {}", folder_.string(), take_library_error());
}

}  // namespace rankscope::otf2
