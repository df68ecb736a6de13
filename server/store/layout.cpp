#include "server/store/layout.h"

#include <sys/stat.h>

#include <fstream>

#include "common/error.h"
#include "server/model/call_tree.h"
#include "server/model/pack.h"

namespace rankscope {
namespace {

constexpr std::string_view kManifestMagic = "rankscope store\n";
constexpr std::size_t kManifestHeader = kManifestMagic.size() + 2 * sizeof(std::uint32_t);

template <class... Records>
constexpr bool kWithoutPadding = (std::has_unique_object_representations_v<Records> && ...);
static_assert(kWithoutPadding<FunctionRecord, ContextRecord, ProcessRecord, TrackRecord, TrackLayout,
                              StepBlockRecord, TotalsRecord, LevelRecord, TileRecord, WriterRecord,
                              CounterRecord, CounterLayout, ShardRecord, RecordId, EventCounts, Catalog>);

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
  if (bytes.size() < kManifestHeader || !bytes.starts_with(kManifestMagic) || version != kStoreVersion)
    file.damaged(0);
  store.id = file.store_id();
  return unpack<Manifest>(bytes.substr(kManifestHeader));
}

void write_manifest(const StoreRef& store, const Manifest& manifest, bool durable) {
  CheckedFileWriter file(store.manifest_path(), kNone, store.id);
  file.append(std::string(kManifestMagic) + pack(kStoreVersion) + pack(~kStoreVersion) + pack(manifest));
  file.finish(durable);
}

}  // namespace rankscope
