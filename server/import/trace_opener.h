#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/destination.h"
#include "server/import/store_builder.h"

namespace rankscope {

/// Gets a trace ready to be served: from a store, from its cache, or by importing it.
class TraceOpener {
 public:
  /// Recognises the trace, or throws. `cache` is the front rank's.
  TraceOpener(Source source, ImportOptions options, RankCache& cache);

  /// Returns the trace once every rank has it open. `rebuild` says that damage was found in it: a cache is
  /// then made again, and a store's damaged index is replaced by one in a cache.
  std::shared_ptr<const Trace> open(Executor& executor, const EarlyViews& early, bool rebuild = false);
  /// Null unless `open` would find a current cache.
  std::shared_ptr<const Trace> open_if_cached(Executor& executor) const;
  bool can_rebuild() const { return !output_; }

 private:
  std::shared_ptr<const Trace> open_cached(Executor& executor, const EarlyViews& early, bool rebuild);
  std::shared_ptr<const Trace> open_store(Executor& executor, bool rebuild);
  /// A cache that links to the store's files, in today's format and, unless it `keeps_index`, with a new one.
  std::shared_ptr<const Trace> open_stand_in(Executor& executor, bool keeps_index, bool anew);
  std::shared_ptr<const Trace> write_output(Executor& executor);
  BuildRequest build_request(Executor& executor);
  std::string own_cache_folder() const;

  Source source_;
  ImportOptions options_;
  std::optional<Destination> output_;
  bool is_store_;
  bool is_current_store_ = false;     ///< It is in today's format.
  std::shared_ptr<Reader> reader_;    ///< Until it has been used.
  std::optional<StoreRef> stand_in_;  ///< The cache that stands in for the store.
};

/// Every rank forgets a store that it has open. Whoever still uses it keeps it.
void close_everywhere(Executor& executor, const StoreRef& store);

}  // namespace rankscope
