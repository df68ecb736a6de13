#include "server/base/interner.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rankscope {

std::pair<std::uint32_t, bool> Interner::intern(std::string_view text) {
  if (2 * std::size_t{texts_.size()} >= table_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(XXH3_64bits(text.data(), text.size()));
  const std::size_t mask = table_.size() - 1;
  std::size_t place = hash & mask;
  for (; table_[place].count != 0; place = (place + 1) & mask) {
    const auto [other_hash, count] = table_[place];
    if (other_hash == hash && text == texts_[count - 1]) return {count - 1, false};
  }
  table_[place] = {hash, texts_.size() + 1};
  return {texts_.add(text), true};
}

TextList Interner::take_texts() { return std::exchange(*this, {}).texts_; }

void Interner::clear() {
  texts_.bytes.clear();
  texts_.ends.clear();
  table_.clear();
}

void Interner::grow() {
  std::vector<Entry> larger(std::max<std::size_t>(2 * table_.size(), 16));
  for (const Entry entry : table_) {
    if (entry.count == 0) continue;
    std::size_t place = entry.hash & (larger.size() - 1);
    while (larger[place].count != 0) place = (place + 1) & (larger.size() - 1);
    larger[place] = entry;
  }
  table_ = std::move(larger);
}

}  // namespace rankscope
