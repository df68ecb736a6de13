#include <catch2/catch.hpp>
#include <cstring>
#include <random>

#include "common/error.h"
#include "server/model/call_tree.h"

namespace rankscope {

TEST_CASE("what two stacks share is what a walk to the root finds, also in a large tree") {
  const std::uint32_t size = GENERATE(1000U, 70'001U);
  std::mt19937 random(size);
  std::vector<ContextRecord> records{{0, kNone}};
  for (ContextId parent = 0; records.size() < size; parent = static_cast<ContextId>(records.size() - 1)) {
    while (random() % 2 == 0) parent = records[parent].parent;
    records.push_back({parent, 0});
  }
  const CallTree built(records, std::vector<Meaning>(1));
  const CallTree tree(built.tables(), size, 1);
  for (int pair = 0; pair < 5000; ++pair) {
    const ContextId b = pair == 0 ? size - 1 : random() % size;
    const ContextId a = b - random() % (std::min(b, 1U << pair % 18) + 1);
    ContextId common = a;
    while (!tree.encloses(common, b)) common = tree.parent(common);
    REQUIRE(tree.overlap()(a, b) == tree.height(common));
  }
}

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
