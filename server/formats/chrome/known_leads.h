#pragma once

#include <array>
#include <vector>

#include "server/formats/chrome/json.h"

namespace rankscope::chrome {

/// Gives the leads of one object after another, as `JsonScanner::lead` does. A file's objects have few
/// sequences of keys, so it keeps those in a trie. Comparing with a known lead is quicker than scanning it,
/// since the processor need not wait to learn where it ends. Requires `ByteStream::kPadding` after the text.
class KnownLeads {
 public:
  Lead next(JsonScanner& scanner, const char* at, bool is_first) {
    if (is_first) latest_ = kBeforeFirst;
    for (std::uint32_t guess = nodes_[latest_].child; guess != 0; guess = nodes_[guess].sibling) {
      const Node& node = nodes_[guess];
      if (!node.matches(at)) continue;
      latest_ = guess;
      return node.lead;
    }
    return learn(scanner, at, is_first);
  }

 private:
  static constexpr std::size_t kLongest = 2 * ByteBlock::kSize;
  /// The children of the first root are first leads. The other stands for any first lead that is not kept.
  enum : std::uint32_t { kBeforeFirst, kAfterUnknown, kRoots };

  struct Node {
    std::array<char, kLongest> text{};
    std::uint32_t unused = 0;  ///< A bit for each byte of `text` beyond the lead.
    Lead lead;
    std::uint16_t child = 0;
    std::uint16_t sibling = 0;

    bool matches(const char* at) const {
      const auto equal = [&](std::size_t from) { return ByteBlock(at + from).equal(ByteBlock(&text[from])); };
      return (equal(0) | equal(ByteBlock::kSize) << ByteBlock::kSize | unused) == UINT32_MAX;
    }
  };

  Lead learn(JsonScanner& scanner, const char* at, bool is_first);

  std::vector<Node> nodes_{kRoots};
  std::uint32_t latest_ = kBeforeFirst;
};

}  // namespace rankscope::chrome
