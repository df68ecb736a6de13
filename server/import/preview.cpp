#include "server/import/preview.h"

#include <numeric>

#include "common/staging.h"
#include "server/import/store_builder.h"

namespace rankscope {
namespace {

/// So many processes show whether they do the same, and still leave each a stretch that is worth a look.
constexpr std::size_t kFewestParts = 8;
/// A trace must be this many times larger than its preview.
constexpr std::uint64_t kLeastGain = 4;

/// Evenly spread parts: as many whole ones as fit into `bytes`, or else the same fraction of a few.
std::vector<double> preview_fractions(const std::vector<std::uint64_t>& sizes, std::uint64_t bytes) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  const auto fitting = static_cast<std::size_t>(static_cast<double>(bytes * sizes.size()) / total);
  const std::size_t count = std::min(std::max(fitting, kFewestParts), sizes.size());
  double chosen = 1;
  for (std::size_t i = 0; i < count; ++i) chosen += static_cast<double>(sizes[i * sizes.size() / count]);
  std::vector<double> fractions(sizes.size());
  // Parts are cut only where that saves much, since a whole run makes the better picture.
  const double fraction = static_cast<double>(bytes) / chosen;
  for (std::size_t i = 0; i < count; ++i) fractions[i * sizes.size() / count] = fraction > 0.5 ? 1 : fraction;
  return fractions;
}

}  // namespace

PreviewMaker preview_maker(const BuildRequest& whole) {
  const std::vector<std::uint64_t>& sizes = whole.ready.part_sizes;
  if (std::reduce(sizes.begin(), sizes.end()) / kLeastGain < whole.options.preview_bytes) return {};
  BuildRequest request{whole.ready, whole.options, {}, whole.manifest};
  std::vector<double>& fractions = request.ready.fractions =
      preview_fractions(sizes, whole.options.preview_bytes);
  std::size_t packed = 0;  // To cut one costs all its unpacking, so only the first is taken.
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    if (fractions[part] == 0 || fractions[part] == 1) continue;
    if (!whole.ready.reader->can_preview(part) || (is_still_packed(whole.ready, part) && ++packed > 1))
      fractions[part] = 0;
  }
  if (std::ranges::max(fractions) == 0) return {};
  return [request, neighbour = whole.folder](Executor& executor) {
    const StagingFolder folder(neighbour, true);
    BuildRequest own = request;
    own.folder = folder.path();
    build_store(executor, std::move(own));
    StoreRef store{folder.path()};
    read_manifest(store);
    return Trace::shared(store, executor.front().cache);  // It has mapped its files, and so outlasts them.
  };
}

}  // namespace rankscope
