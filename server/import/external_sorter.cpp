#include "server/import/external_sorter.h"

#include <bit>
#include <numeric>

namespace rankscope {

std::vector<std::uint32_t> order_roughly(const std::vector<std::int64_t>& keys,
                                         std::vector<std::uint32_t>& order) {
  order.resize(keys.size());
  if (keys.empty()) return {};
  const auto lowest = static_cast<std::uint64_t>(std::ranges::min(keys));
  const std::uint64_t range = static_cast<std::uint64_t>(std::ranges::max(keys)) - lowest;
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(range)) - static_cast<int>(std::bit_width(keys.size())));
  const auto bucket_of = [&](std::int64_t key) {
    return (static_cast<std::uint64_t>(key) - lowest) >> shift;
  };
  std::vector<std::uint32_t> next((range >> shift) + 1);
  for (const std::int64_t key : keys) ++next[bucket_of(key)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::uint32_t{0});
  for (std::uint32_t place = 0; place < keys.size(); ++place) order[next[bucket_of(keys[place])]++] = place;
  next.erase(std::unique(next.begin(), next.end()), next.end());
  return next;
}

}  // namespace rankscope
