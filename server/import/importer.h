#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/destination.h"
#include "server/import/store_builder.h"

namespace rankscope {

/// Gets a trace ready to be served: from a store, from its cache, or by importing it.
class Importer {
 public:
  /// Recognises the trace, or throws. `cache` is the front rank's.
  Importer(Source source, ImportOptions options, RankCache& cache);

  /// Returns the trace once every rank has it open. `rebuild` says that damage was found in it: a cache is
  /// then made again, and a store's damaged index is replaced by one in a cache.
  std::shared_ptr<const Trace> open(Executor& executor, const OnProvisional& on_provisional,
                                    bool rebuild = false);
  /// Null unless `open` would find a current cache.
  std::shared_ptr<const Trace> open_if_cached(Executor& executor) const;
  bool can_rebuild() const { return !output_; }

 private:
  std::shared_ptr<const Trace> open_cached(Executor& executor, const OnProvisional& on_provisional,
                                           bool rebuild);
  std::shared_ptr<const Trace> open_store(Executor& executor, bool rebuild);
  /// Null if the store's own index is sound.
  std::shared_ptr<const Trace> open_reindexed(Executor& executor);
  std::shared_ptr<const Trace> write_output(Executor& executor);
  BuildRequest build_request(Executor& executor);
  std::string own_cache_folder() const;

  Source source_;
  ImportOptions options_;
  std::optional<Destination> output_;
  bool is_store_;
  std::shared_ptr<Reader> reader_;     ///< Until it has been used.
  std::optional<StoreRef> reindexed_;  ///< The cache that stands in for the store.
};

/// Every rank forgets a store that it has open. Whoever still uses it keeps it.
void close_everywhere(Executor& executor, const StoreRef& store);

}  // namespace rankscope
