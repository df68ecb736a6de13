#include "server/base/interner.h"

#include <algorithm>
#include <functional>

namespace rankscope {

std::pair<std::uint32_t, bool> Interner::intern(std::string_view text) {
  if (2 * bounds_.size() > table_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  const std::size_t mask = table_.size() - 1;
  std::size_t place = hash & mask;
  for (; table_[place].end != 0; place = (place + 1) & mask) {
    const auto [other_hash, end] = table_[place];
    if (other_hash != hash) continue;
    if (text == std::string_view(bytes_.data() + bounds_[end - 1], bounds_[end] - bounds_[end - 1]))
      return {end - 1, false};
  }
  table_[place] = {hash, static_cast<std::uint32_t>(bounds_.size())};
  bytes_ += text;
  bounds_.push_back(bytes_.size());
  return {table_[place].end - 1, true};
}

void Interner::clear() {
  bytes_.clear();
  bounds_.resize(1);
  table_.clear();
}

void Interner::grow() {
  std::vector<Entry> larger(std::max<std::size_t>(2 * table_.size(), 16));
  for (const Entry entry : table_) {
    if (entry.end == 0) continue;
    std::size_t place = entry.hash & (larger.size() - 1);
    while (larger[place].end != 0) place = (place + 1) & (larger.size() - 1);
    larger[place] = entry;
  }
  table_ = std::move(larger);
}

}  // namespace rankscope
