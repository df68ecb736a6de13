#include "server/formats/input/file_places.h"

#include <catch2/catch.hpp>

namespace rankscope {

TEST_CASE("a rank in a name follows the word, with at most a dash or an underscore between") {
  CHECK(rank_in_name("Rank-12.sqlite") == 12U);
  CHECK(rank_in_name("frank_host_rank_3.db") == 3U);
  CHECK(rank_in_name("rank007") == 7U);
  CHECK(!rank_in_name("ranks_4.json"));
  CHECK(!rank_in_name("rank99999999999"));
}

TEST_CASE("a file's rank is its own word, else its name's, else its folder's") {
  const auto places = places_of({"rank5/rank1.db", "rank5/rank2.db", "rank2/a.db", "other/a.db"},
                                {9, std::nullopt, std::nullopt, std::nullopt});
  CHECK(places[0].rank == 9U);
  CHECK(places[1].rank == 2U);
  CHECK(places[2].rank == 2U);
  CHECK(places[2].recording == 1);
  CHECK(places[3].name == "other/a.db");
  CHECK(!places[3].rank);
  CHECK(!places_of({"rank5/a.db", "rank5/b.db"})[0].rank);
}

}  // namespace rankscope
