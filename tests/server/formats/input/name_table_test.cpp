#include "server/formats/input/name_table.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>

namespace rankscope {
namespace {

TEST_CASE("a name table agrees with a map") {
  std::mt19937 random(1);
  NameTable<int> table;
  std::map<std::string, int> plain;
  for (int i = 0; i < 20'000; ++i) {
    std::string name(random() % 12, '\0');
    for (char& c : name) c = static_cast<char>(random() % 3 * 0x70);
    REQUIRE((table.find(name) != nullptr) == plain.contains(name));
    REQUIRE(++table[name] == ++plain[name]);
  }
  CHECK(table.entries().size() == plain.size());
}

}  // namespace
}  // namespace rankscope
