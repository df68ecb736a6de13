#include "server/formats/chrome/known_leads.h"

#include <algorithm>
#include <utility>

namespace rankscope::chrome {

[[gnu::noinline]] Lead KnownLeads::learn(JsonScanner& scanner, const char* at, bool is_first) {
  // These bound the memory and the wrong guesses where keys do not repeat.
  constexpr std::size_t kMostNodes = 1024;
  constexpr int kMostChildren = 8;
  if (is_first && nodes_.size() == kMostNodes) nodes_.assign(kRoots, {});
  const Lead lead = scanner.lead(at, is_first);
  int children = 0;
  for (std::uint32_t child = nodes_[latest_].child; child != 0; child = nodes_[child].sibling) ++children;
  if (lead.length == 0 || lead.length > kLongest || children == kMostChildren ||
      nodes_.size() == kMostNodes) {
    if (is_first) latest_ = kAfterUnknown;
    return lead;
  }
  Node added{.unused = ~(UINT32_MAX >> (kLongest - lead.length)),
             .lead = lead,
             .sibling = std::exchange(nodes_[latest_].child, nodes_.size())};
  std::copy_n(at, lead.length, added.text.begin());
  latest_ = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back(added);
  return lead;
}

}  // namespace rankscope::chrome
