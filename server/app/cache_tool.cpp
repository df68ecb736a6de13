#include "server/app/cache_tool.h"

#include <fmt/core.h>

#include "common/text.h"
#include "server/import/cache.h"

namespace rankscope::app {

std::string run_cache_tool(const Options& options) {
  const auto quoted = [](std::string_view text) {
    std::string json;
    append_json_string(json, text);
    return json;
  };
  std::string records;
  for (const CacheEntry& cache :
       (options.clear_caches ? clear_caches : list_caches)(options.traces, options.import.cache_dir)) {
    records += fmt::format(R"({}{{"path": {}, "source": {}, "format": {}, "bytes": {}, "stale": {}}})",
                           records.empty() ? "" : ", ", quoted(cache.path), quoted(cache.source),
                           quoted(cache.format), cache.bytes, cache.stale);
  }
  return fmt::format("[{}]\n", records);
}

}  // namespace rankscope::app
