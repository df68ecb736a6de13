#include "server/import/reindex.h"

#include "server/import/track_stages.h"
#include "server/store/trace.h"

namespace rankscope {
namespace {

StorePart part_of_file(std::uint32_t number) { return number % 2 == 1 ? StorePart::index : StorePart::data; }

}  // namespace

std::optional<Error> find_damage(const Executor& executor, const StoreRef& store, const Manifest& manifest,
                                 StorePart part) {
  for (const std::uint32_t number : manifest.files) {
    if (part_of_file(number) != part) continue;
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

void reindex(Executor& executor, const StoreRef& from, Manifest manifest, const std::string& to,
             std::filesystem::copy_options transfer) {
  const std::uint32_t layouts_file = (std::ranges::max(manifest.files) | 1) + 1;
  const StageSetting setting{{to, from.id, 1}, layouts_file + 1};
  const StoreRef& draft = setting.store;
  std::erase_if(manifest.files,
                [](std::uint32_t number) { return part_of_file(number) == StorePart::index; });
  for (const std::uint32_t number : manifest.files)
    std::filesystem::copy(from.data_path(number), draft.data_path(number), transfer);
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
  write_manifest({to, from.id}, manifest, false);
  std::filesystem::remove(draft.manifest_path());
}

}  // namespace rankscope
