#include "server/formats/input/id_map.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace rankscope {
namespace {

TEST_CASE("an IdMap holds what a std::map holds") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  std::vector<std::uint64_t> ids = {0, UINT64_MAX};
  IdMap<int> map;
  std::map<std::uint64_t, int> plain;
  for (int turn = 0; turn < 20000; ++turn) {
    if (turn % 100 == 0) ids.push_back(random());
    const std::uint64_t id = ids[random() % ids.size()];
    const int* found = map.find(id);
    REQUIRE((found != nullptr ? *found : -1) == (plain.contains(id) ? plain[id] : -1));
    if (found != nullptr && random() % 2 == 0) {
      map.erase(id);
      plain.erase(id);
    } else {
      plain[id] = map.set(id, turn);
    }
  }
  std::map<std::uint64_t, int> listed;
  map.for_each([&](std::uint64_t id, int value) { CHECK(listed.emplace(id, value).second); });
  CHECK(listed == plain);
}

}  // namespace
}  // namespace rankscope
