#include "server/store/layout.h"

#include <sys/stat.h>

#include <fstream>
#include <map>

#include "common/error.h"
#include "server/base/pack.h"
#include "server/store/version1.h"

namespace rankscope {
namespace {

constexpr std::string_view kManifestMagic = "rankscope store\n";
constexpr std::size_t kManifestHeader = kManifestMagic.size() + 2 * sizeof(std::uint32_t);

template <class... Records>
constexpr bool kWithoutPadding = (std::has_unique_object_representations_v<Records> && ...);
static_assert(kWithoutPadding<FunctionRecord, ContextRecord, ProcessRecord, TrackRecord, TrackLayout,
                              StepBlockRecord, TotalsRecord, LevelRecord, TileRecord, WriterRecord,
                              CounterRecord, CounterLayout, ShardRecord, RecordId, EventCounts, Meaning>);

/// By tag. A reader skips those that it does not know, and keeps the default of those that are absent.
using ManifestEntries = std::map<std::string, std::string>;

/// A tag is never used again with another type.
template <class Visit>
void visit_entries(Manifest& manifest, Visit visit) {
  visit("format", manifest.format);
  visit("name", manifest.name);
  visit("paths", manifest.paths);
  visit("fingerprint", manifest.fingerprint);
  visit("sampled", manifest.sampled);
  visit("clocks aligned", manifest.clocks_aligned);
  visit("collectives inferred", manifest.collectives_inferred);
  visit("host count", manifest.hosts);
  visit("process count", manifest.processes);
  visit("span", manifest.span);
  visit("extent", manifest.extent);
  visit("focus", manifest.focus);
  visit("origin", manifest.origin);
  visit("counts", manifest.counts);
  visit("warnings", manifest.warnings);
  visit("sources", manifest.sources);
  visit("files", manifest.files);
  visit("field counts", manifest.field_counts);
  visit("byte counting", manifest.byte_counting);
  visit("string ends", manifest.catalog.string_ends);
  visit("string bytes", manifest.catalog.string_bytes);
  visit("functions", manifest.catalog.functions);
  visit("meanings", manifest.catalog.meanings);
  visit("contexts", manifest.catalog.contexts);
  visit("call tables", manifest.catalog.call_tables);
  visit("processes", manifest.catalog.processes);
  visit("tracks", manifest.catalog.tracks);
  visit("counters", manifest.catalog.counters);
  visit("writers", manifest.catalog.writers);
  visit("record ids", manifest.catalog.record_ids);
  visit("track layouts", manifest.track_layouts);
  visit("waiting deviations", manifest.waiting_deviations);
  visit("counter layouts", manifest.counter_layouts);
  visit("shards", manifest.shards);
}

std::string header_of(const std::string& path) {
  std::string header(kManifestHeader, '\0');
  std::ifstream(path, std::ios::binary).read(header.data(), kManifestHeader);
  return header;
}

}  // namespace

SourceFile SourceFile::at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) fail_system("read", path);
  return {path, static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

bool is_store(const std::string& folder) {
  const StoreRef store{folder};
  struct stat status {};
  return stat(store.manifest_path().c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (header_of(store.manifest_path()).starts_with(kManifestMagic) ||
          stat(store.data_path(0).c_str(), &status) == 0);
}

Manifest read_manifest(StoreRef& store) {
  // The version is read before any checksum, which a later version may compute otherwise.
  // Its complement tells a new version from a damaged one.
  const std::string header = header_of(store.manifest_path());
  const auto [version, complement] =
      unpack<std::pair<std::uint32_t, std::uint32_t>>(header.substr(kManifestMagic.size()));
  if (version == ~complement && version > kStoreVersion) {
    fail(ErrorCode::unsupported,
         "{} is a store of format version {}, and this rankscope reads up to {}; upgrade it", store.folder,
         version, kStoreVersion);
  }
  const CheckedFile file(store.manifest_path());
  const std::string_view bytes = file.read(0, file.size());
  if (bytes.size() < kManifestHeader || !bytes.starts_with(kManifestMagic) || version != ~complement ||
      version == 0)
    file.damaged(0);
  store.id = file.store_id();
  if (version == 1) return read_version1_manifest(bytes.substr(kManifestHeader));
  const auto entries = unpack<ManifestEntries>(bytes.substr(kManifestHeader));
  Manifest manifest;
  visit_entries(manifest, [&]<class T>(const char* tag, T& value) {
    if (const auto found = entries.find(tag); found != entries.end()) value = unpack<T>(found->second);
  });
  return manifest;
}

void write_manifest(const StoreRef& store, Manifest manifest, bool durable) {
  ManifestEntries entries;
  visit_entries(manifest, [&](const char* tag, const auto& value) { entries[tag] = pack(value); });
  CheckedFileWriter file(store.manifest_path(), kNone, store.id);
  file.append(std::string(kManifestMagic) + pack(kStoreVersion) + pack(~kStoreVersion) + pack(entries));
  file.finish(durable);
}

}  // namespace rankscope
