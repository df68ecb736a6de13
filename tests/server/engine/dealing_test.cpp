#include "server/engine/dealing.h"

#include <catch2/catch.hpp>
#include <future>
#include <numeric>
#include <random>

#include "server/engine/work_pool.h"

namespace rankscope {
namespace {

struct IdleWork final : RankWork {
  IdleWork(std::string_view /*argument*/, Rank& /*rank*/) {}
  void work(std::span<const Item> /*items*/, Worker& /*worker*/) override {}
};

const WorkKind kIdleWork = WorkKind::of<IdleWork>("idle");

TEST_CASE("every item is dealt once, and ranks of any speeds end nearly together") {
  const unsigned seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const std::uint32_t ranks = 1 + random() % 8;
  Job job{.kind = kIdleWork, .items = all_below(random() % 2 == 0 ? random() % 10 : 1000)};
  job.weights.resize(job.items.size());
  for (std::uint64_t& weight : job.weights) weight = random() % 100;

  std::vector<double> speeds(ranks);
  for (double& speed : speeds) speed = std::uniform_real_distribution(1.0, 1.5)(random);
  std::vector<double> ends(ranks);
  std::vector<std::uint32_t> dealt;
  std::multimap<double, std::uint32_t> running_out;
  const auto work_on = [&](std::uint32_t rank, const Hand& hand) {
    for (const Item item : hand.items) dealt.push_back(item.id);
    ends[rank] += std::accumulate(hand.weights.begin(), hand.weights.end(), 0.0) / speeds[rank];
    if (!hand.is_last) running_out.emplace(ends[rank], rank);
  };
  Dealer dealer(job, ranks);
  for (std::uint32_t rank = 0; const JobShare& share : dealer.first_shares()) work_on(rank++, share.hand);
  while (!running_out.empty()) work_on(running_out.extract(running_out.begin()).mapped(), dealer.next_hand());

  std::ranges::sort(dealt);
  CHECK(dealt == job.items);
  CHECK(std::ranges::max(ends) - std::ranges::min(ends) <= 100);  // About the heaviest item.
}

TEST_CASE("a rank that has run out asks once, and ends with its last hand or a cancel") {
  using Type = RankMessage::Type;
  Rank rank{.threads = GENERATE(1U, 3U)};
  std::promise<void> asked;
  std::promise<Type> ended;
  WorkPool pool(rank, [&](std::uint32_t /*to*/, const RankMessage& message) {
    if (message.type == Type::run_out) asked.set_value();
    if (message.ends_job()) ended.set_value(message.type);
  });
  pool.start(7, {.kind = kIdleWork.name(), .hand = {.items = {{0, 0}, {1, 1}}, .is_last = false}});
  asked.get_future().wait();
  auto end = ended.get_future();
  CHECK(end.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout);

  RankMessage answer{Type::more, 7};
  SECTION("more items") { answer.payload = pack(Hand{.items = {{2, 2}}}); }
  SECTION("none is left") { answer.payload = pack(Hand{}); }
  SECTION("a cancel") { answer.type = Type::cancel; }
  REQUIRE(pool.deliver(answer));
  CHECK(end.get() == Type::done);
}

}  // namespace
}  // namespace rankscope
