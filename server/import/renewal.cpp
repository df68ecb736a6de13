#include "server/import/renewal.h"

#include "server/import/track_stages.h"
#include "server/store/trace.h"
#include "server/store/version1.h"

namespace rankscope {
namespace {

FileGroup group_of_file(std::uint32_t number) {
  return is_index_file(number) ? FileGroup::index : FileGroup::data;
}

void add_index(Executor& executor, const StoreRef& draft, Manifest& manifest, std::uint32_t layouts_file) {
  const StageSetting setting{draft, layouts_file + 1};
  write_manifest(draft, manifest, false);
  std::vector<TrackLayout> layouts;
  const std::vector<TrackId> tracks = all_below(Trace(draft, executor.front().cache).track_count());
  for (const TrackOutcome& outcome : index_tracks(executor, setting, tracks))
    layouts.push_back(outcome.layout);
  const auto file = create_data_file(draft, layouts_file);
  manifest.track_layouts = file->append(layouts);
  file->finish();
  manifest.files.push_back(layouts_file);
  for (std::uint32_t rank = 0; rank < executor.ranks(); ++rank) {
    if (std::filesystem::exists(draft.data_path(setting.file_of(rank))))
      manifest.files.push_back(setting.file_of(rank));
  }
  std::filesystem::remove(draft.manifest_path());
}

}  // namespace

std::optional<Error> find_damage(const Executor& executor, const StoreRef& store, const Manifest& manifest,
                                 FileGroup part) {
  for (const std::uint32_t number : manifest.files) {
    if (group_of_file(number) != part) continue;
    executor.check();
    try {
      const CheckedFile file(store.data_path(number));
      if (file.store_id() != store.id) file.damaged(file.size());
      file.read(0, file.size());
    } catch (const Error& error) {
      if (!is_damage(error)) throw;
      return error;
    }
  }
  return std::nullopt;
}

void renew_store(Executor& executor, const StoreRef& from, Manifest manifest, const std::string& to,
                 Renewal how) {
  const StoreRef draft{to, from.id, 1};
  if (manifest.files.empty()) inconsistent_store();
  const std::uint32_t highest = std::ranges::max(manifest.files);
  if (!how.keeps_index) std::erase_if(manifest.files, is_index_file);
  for (const std::uint32_t number : manifest.files)
    std::filesystem::copy(from.data_path(number), draft.data_path(number), how.transfer);
  const std::uint32_t first_free = (highest | 1) + 1;
  if (manifest.version == 1) manifest = migrate_version1(executor, draft, std::move(manifest), first_free);
  if (!how.keeps_index) add_index(executor, draft, manifest, first_free + 2);
  write_manifest({to, from.id}, manifest, true);
}

}  // namespace rankscope
