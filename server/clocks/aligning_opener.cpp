#include "server/clocks/aligning_opener.h"

#include "common/error.h"
#include "server/clocks/estimate.h"
#include "server/derive/store_copy.h"
#include "server/import/cache.h"

namespace rankscope {
namespace {

ImportOptions as_recorded(ImportOptions options) {
  options.align_clocks = false;
  return options;
}

}  // namespace

AligningOpener::AligningOpener(Source source, ImportOptions options, RankCache& cache)
    : source_(std::move(source)),
      options_(std::move(options)),
      plain_(source_, as_recorded(options_), cache) {
  source_.paths = absolute_paths(source_.paths);
}

std::shared_ptr<const Trace> AligningOpener::open(Executor& executor, const EarlyViews& early, bool rebuild) {
  if (!options_.align_clocks) return plain_.open(executor, early, rebuild);
  try {
    return open_aligned(executor, rebuild);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt || rebuild) throw;
    return open_aligned(executor, true);  // The cache of the recorded trace may be damaged.
  }
}

std::shared_ptr<const Trace> AligningOpener::open_aligned(Executor& executor, bool rebuild) {
  RankCache& cache = executor.front().cache;
  StoreCopy copy{.source_files = source_.files(cache)};
  const auto copy_opener = [&] {
    return TraceOpener(copy.source(source_.paths, source_.options), options_, cache);
  };
  if (auto cached = rebuild ? nullptr : copy_opener().open_if_cached(executor)) return cached;

  ImportOptions cached_options = as_recorded(options_);
  cached_options.output.clear();
  auto recorded = TraceOpener(source_, cached_options, cache).open(executor, {}, rebuild);
  if (!recorded->manifest().clocks_aligned) copy.clocks = estimate_clocks(executor, *recorded).errors;
  if (copy.clocks.all().empty()) return options_.output.empty() ? recorded : plain_.open(executor, {});

  copy.store = recorded->store();
  copy.subtrace = Subtrace::whole(*recorded);
  return copy_opener().open(executor, {}, rebuild);
}

}  // namespace rankscope
