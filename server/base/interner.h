#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "server/base/text_list.h"

namespace rankscope {

/// Numbers texts in the order in which they are first seen. Not thread-safe.
/// Abseil's flat_hash_map finds a known name up to 20 % sooner, but takes 2.7 times as long to add 500,000.
class Interner {
 public:
  /// The text's number, and whether it is new.
  std::pair<std::uint32_t, bool> intern(std::string_view text);
  const TextList& texts() const { return texts_; }
  /// Leaves it empty.
  TextList take_texts();
  void clear();

 private:
  struct Entry {
    std::uint32_t hash;
    std::uint32_t count;  ///< Of the texts up to and with its own; 0 in a free entry.
  };
  void grow();

  TextList texts_;
  std::vector<Entry> table_;  ///< Open addressing; at most half full.
};

}  // namespace rankscope
