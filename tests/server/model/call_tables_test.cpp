#include <catch2/catch.hpp>
#include <cstring>

#include "common/error.h"
#include "server/model/call_tree.h"

namespace rankscope {

TEST_CASE("stored tables give the same tree, and changed ones the same shape or an error") {
  const std::vector<ContextRecord> records{{0, kNone}, {0, 0}, {1, 1}, {2, 0}, {1, 2}, {0, 1}, {5, 2}};
  const std::vector<Meaning> meanings(3);
  const CallTree built(records, meanings);
  const std::size_t size = built.tables().size();
  std::size_t refused = 0;
  for (std::size_t changed = 0; changed <= size; ++changed) {
    std::vector<std::uint64_t> copy(size / 8 + 1);
    char* const bytes = reinterpret_cast<char*>(copy.data());
    std::memcpy(bytes, built.tables().data(), size);
    bytes[changed] ^= 1;
    try {
      const CallTree stored({bytes, size}, records.size(), meanings.size());
      for (ContextId a = 0; a < built.size(); ++a) {
        REQUIRE(stored.parent(a) == built.parent(a));
        REQUIRE(stored.subtree_end(a) == built.subtree_end(a));
        REQUIRE((a == kIdle || stored.function(a) < meanings.size()));
        for (ContextId b = 0; b < built.size(); ++b) REQUIRE(stored.overlap()(a, b) == built.overlap()(a, b));
      }
    } catch (const Error&) {
      REQUIRE(changed < size);
      ++refused;
    }
  }
  CHECK(refused > size / 2);
}

}  // namespace rankscope
