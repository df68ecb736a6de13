#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/import/store_builder.h"

namespace rankscope {

/// Gets a trace ready to be served: from a store, from its cache, or by importing it.
class Importer {
 public:
  /// Recognises the trace, or throws. `cache` is the front rank's.
  Importer(Source source, ImportOptions options, RankCache& cache);

  /// Returns the trace once every rank has it open. `rebuild` discards the cache first.
  std::shared_ptr<const Trace> open(Executor& executor, const OnProvisional& on_provisional,
                                    bool rebuild = false);
  /// Null unless `open` would find a current cache.
  std::shared_ptr<const Trace> open_if_cached(Executor& executor) const;
  /// Whether what `open` returns can be made again from its source.
  bool is_cached() const { return !is_store_ && options_.output.empty(); }

 private:
  std::shared_ptr<const Trace> open_cached(Executor& executor, const OnProvisional& on_provisional,
                                           bool rebuild);
  std::shared_ptr<const Trace> write_output(Executor& executor);
  BuildRequest build_request(Executor& executor);
  std::string own_cache_folder() const;

  Source source_;
  ImportOptions options_;
  bool is_store_;
  std::shared_ptr<Reader> reader_;  ///< Until it has been used.
};

}  // namespace rankscope
