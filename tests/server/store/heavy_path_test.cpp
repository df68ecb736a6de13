#include "server/store/heavy_path.h"

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

namespace rankscope {
namespace {

/// Depth-first, with long chains, with wide fans or flat, by the seed.
CallTree random_tree(std::mt19937& random, std::uint32_t size) {
  std::bernoulli_distribution go_up(size % 5 == 0 ? 1 : std::uniform_real_distribution(0.1, 0.7)(random));
  std::vector<ContextRecord> records{{kNone, kNone}};
  for (ContextId context = 1; context < size; ++context) {
    ContextId parent = context - 1;
    while (parent != kIdle && go_up(random)) parent = records[parent].parent;
    records.push_back({parent, context - 1});
  }
  return {records, std::vector<Meaning>(size)};
}

ContextId plain_heavy_path(const CallTree& tree, const std::vector<ContextTime>& times) {
  std::vector<Time> own(tree.size());
  std::vector<Time> total(tree.size());
  for (const auto [context, time] : times) {
    own[context] = time;
    for (ContextId above = context; above != kIdle; above = tree.parent(above)) total[above] += time;
  }
  for (ContextId here = kIdle;;) {
    ContextId next = here;
    Time best = own[here];
    for (ContextId child = 1; child < tree.size(); ++child) {
      if (tree.parent(child) == here && total[child] > best) std::tie(next, best) = {child, total[child]};
    }
    if (std::exchange(here, next) == next) return here;
  }
}

/// Few different times make ties common. Together they nearly fill a cell of `level`.
std::vector<ContextTime> random_cell(std::mt19937& random, const CallTree& tree, int level) {
  std::map<ContextId, Time> shares;
  const std::uint32_t draws = 1 + random() % (random() % 4 == 0 ? 150 : 9);
  for (std::uint32_t draw = 0; draw < draws; ++draw) ++shares[1 + random() % (tree.size() - 1)];
  std::vector<ContextTime> times;
  times.reserve(shares.size());
  for (const auto& [context, share] : shares)
    times.push_back({context, share * ((Time{1} << level) / draws)});
  return times;
}

}  // namespace

TEST_CASE("heavy paths agree with a plain descent, one by one and side by side") {
  const auto seed = GENERATE(range(0U, 30U));
  const int level = GENERATE(8, 30, 31, 53);
  CAPTURE(seed, level);
  std::mt19937 random(seed);
  const CallTree tree = random_tree(random, 2 + seed * 7);
  std::vector<std::vector<ContextTime>> cells(1 + random() % 40);
  std::vector<ContextId> expected;
  for (auto& cell : cells) {
    cell = random_cell(random, tree, level);
    expected.push_back(plain_heavy_path(tree, cell));
  }

  for (const bool use_avx2 : {false, has_avx2()}) {
    HeavyPath heavy_path(tree, use_avx2);
    std::vector<ContextId> singly;
    std::vector<ContextId> together(cells.size());
    std::vector<HeavyPath::Question> questions;
    for (const auto& cell : cells) {
      questions.push_back({cell.data(), static_cast<std::uint32_t>(cell.size()), &together[singly.size()]});
      singly.push_back(cell.size() <= 2 ? HeavyPath::of_two(cell) : heavy_path(cell));
    }
    heavy_path.answer_all(questions, level);
    CHECK(singly == expected);
    CHECK(together == expected);
  }
}

TEST_CASE("the heavy path of three contexts agrees with a plain descent") {
  const auto seed = GENERATE(range(0U, 10U));
  std::mt19937 random(seed);
  const CallTree tree = random_tree(random, 4 + seed * 2);
  const HeavyPath heavy_path(tree);
  for (int cell = 0; cell < 200; ++cell) {
    std::vector<ContextTime> times(3);
    std::set<ContextId> active;
    for (auto& [context, time] : times) {
      context = random() % tree.size();
      time = static_cast<Time>(random() % 6);
      if (context != kIdle && time > 0) active.insert(context);
    }
    CAPTURE(seed, cell);
    REQUIRE(heavy_path.of_three(times[0], times[1], times[2]) ==
            (active.size() == 3 ? plain_heavy_path(tree, times) : kIdle));
  }
}

}  // namespace rankscope
