#include "server/model/sink.h"

#include <xxhash.h>

namespace rankscope {

LinkKey link_key(std::string_view text, std::uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(text.data(), text.size(), seed);
  return {hash.high64, hash.low64};
}

}  // namespace rankscope
