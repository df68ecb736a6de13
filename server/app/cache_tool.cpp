#include "server/app/cache_tool.h"

#include "common/json_writer.h"
#include "server/import/cache.h"

namespace rankscope::app {

std::string run_cache_tool(const Options& options) {
  JsonWriter json;
  json.begin_array();
  for (const CacheEntry& cache :
       (options.clear_caches ? clear_caches : list_caches)(options.traces, options.import.cache_dir)) {
    json.begin_object().key("path").text(cache.path).key("source").text(cache.source);
    json.key("format").text(cache.format).key("bytes").number(cache.bytes);
    json.key("stale").boolean(cache.stale).end_object();
  }
  return std::string(json.end_array().take()) + '\n';
}

}  // namespace rankscope::app
