// Runs are made with known partners, some of their record is taken away, and no pair may then be wrong.
#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "server/import/collective_matcher.h"
#include "server/import/message_pairing.h"
#include "server/import/rhythm.h"

namespace rankscope {
namespace {

constexpr Time kMillisecond = 1'000'000;

/// The true number of a call is its place in `truth`.
struct Member {
  Series series;
  std::vector<int> truth;
};

/// Iterations of about 10 ms, each with `per_step` all-reduces for which members wait up to `wait`.
std::vector<Member> meet(std::mt19937& random, int members, int steps, int per_step, Time wait,
                         Time start = 0) {
  std::vector<Member> all(members);
  const auto below = [&](Time limit) { return static_cast<Time>(random() % limit); };
  for (int number = 0; number < steps * per_step; ++number) {
    start += (number % per_step == 0 ? 10 * kMillisecond : 0) + wait + 100'000 + below(300'000);
    const Time last = below(members);
    for (Time i = 0; i < members; ++i) {
      const Interval time{start - (i == last ? 0 : below(wait)), start + 20'000 + below(2000)};
      all[i].series.calls.push_back({time, CollectiveKind::allreduce});
      all[i].truth.push_back(number);
    }
  }
  return all;
}

void drop(Member& member, int first, int count) {
  member.series.calls.erase(member.series.calls.begin() + first, member.series.calls.begin() + first + count);
  member.truth.erase(member.truth.begin() + first, member.truth.begin() + first + count);
}

/// The matcher must make exactly the true collectives. `ranks` are those that the members claim.
void check_matches(const std::vector<Member>& members, Grouping grouping, std::uint64_t incomplete,
                   std::vector<std::uint32_t> ranks = {}) {
  CollectiveMatcher matcher(grouping);
  std::vector<std::vector<std::uint32_t>> numbers;
  numbers.reserve(members.size());
  for (std::uint32_t i = 0; i < members.size(); ++i)
    numbers.push_back(matcher.add(members[i].series, ranks.empty() ? i : ranks[i], i));
  const CollectiveMatcher::Outcome outcome = matcher.finish();
  std::set<std::tuple<int, std::uint32_t, std::uint64_t>> both;
  std::set<int> truths;
  std::set<std::pair<std::uint32_t, std::uint64_t>> found;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (std::size_t call = 0; call < numbers[i].size(); ++call) {
      const std::uint32_t number = numbers[i][call];
      const auto [team, sequence] =
          outcome.identities[outcome.leaders.empty() ? number : outcome.leaders[number]];
      both.emplace(members[i].truth[call], team, sequence);
      truths.insert(members[i].truth[call]);
      found.emplace(team, sequence);
    }
  }
  CHECK(found.size() == both.size());
  CHECK(truths.size() == both.size());
  CHECK(outcome.incomplete == incomplete);
}

TEST_CASE("a declared group is matched though clocks differ and a member lacks some calls") {
  const unsigned seed = GENERATE(range(0U, 120U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const int per_step = 1 + static_cast<int>(random() % 4);
  auto members = meet(random, 4, 12, per_step, seed % 2 == 0 ? 5000 : 3 * kMillisecond);
  Member& odd = members[random() % 4];
  const int lost = seed % 4;
  if (lost == 1) drop(odd, 0, per_step);
  if (lost == 2) drop(odd, 11 * per_step, per_step);
  if (lost == 3) drop(odd, 8 * per_step, 1);
  const Time skew = std::array<Time, 3>{0, 300'000, 47 * kMillisecond}[seed % 3];
  for (SeriesCall& call : members[random() % 4].series.calls) {
    const Time ahead = skew + (skew > 0 ? call.time.end / 10'000 : 0);
    call.time = {call.time.begin + ahead, call.time.end + ahead};
  }
  check_matches(members, Grouping::declared, lost == 0 ? 0 : lost == 3 ? 1 : per_step);
}

TEST_CASE("groups that are not recorded, replicas and later runs stay apart") {
  const unsigned seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const bool is_later_run = seed % 2 == 0;
  const auto first = meet(random, 2, 10, 1, kMillisecond);
  auto second = meet(random, 2, 10, 1, kMillisecond, is_later_run ? 60'000 * kMillisecond : 5 * kMillisecond);
  for (Member& member : second) std::ranges::for_each(member.truth, [](int& number) { number += 100; });
  check_matches({first[0], first[1], second[0], second[1]}, Grouping::unknown, 0);
  check_matches({first[0], second[0], second[1], first[1]}, Grouping::declared, 0, {0, 0, 1, 1});
  if (is_later_run) check_matches({first[0], first[1], second[0]}, Grouping::declared, 20);
}

TEST_CASE("processes that meet in pairs may also all meet") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  auto members = meet(random, 4, 10, 2, kMillisecond);
  for (const int i : {2, 3}) {
    for (std::size_t call = 0; call < 20; call += 2) {
      Interval& time = members[i].series.calls[call].time;
      time = {time.begin - 4 * kMillisecond, time.end - 4 * kMillisecond};
      members[i].truth[call] += 100;
    }
  }
  check_matches(members, Grouping::presumed, 0);
}

struct Exchange {
  std::vector<SizedEnd> sends;
  std::vector<SizedEnd> receives;
};

/// Message i is sent at 100 i, and received 10 later by a call that began `posted` before that.
Exchange exchange_of(const std::vector<std::uint64_t>& sizes, Time posted) {
  Exchange exchange;
  for (Time time = 0; const std::uint64_t bytes : sizes) {
    exchange.sends.push_back({{time, time, time + 1}, bytes});
    exchange.receives.push_back({{time + 10, time + 10 - posted, time + 10}, bytes});
    time += 100;
  }
  return exchange;
}

TEST_CASE("an end that was not recorded does not shift the later messages") {
  const unsigned seed = GENERATE(range(0U, 100U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::vector<std::uint64_t> sizes(30);
  for (std::uint64_t& size : sizes) size = 8 << random() % (1 + seed % 3);
  const bool waits = seed % 5 != 0;
  Exchange exchange = exchange_of(sizes, waits ? 50 : 5);
  auto& thinned = seed % 2 == 0 ? exchange.receives : exchange.sends;
  for (int i = 0; i < 3; ++i) thinned.erase(thinned.begin() + 10 + static_cast<int>(random() % 15));
  const auto partners = pair_messages(exchange.sends, exchange.receives, {});
  std::size_t pairs = 0;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    if (partners[i] == kNone) continue;
    CHECK(exchange.sends[partners[i]].end.time + 10 == exchange.receives[i].end.time);
    ++pairs;
  }
  CHECK(pairs >= (waits ? 27U : 20U));
}

TEST_CASE("the rhythm of receives that wait shows their sends under a wrong clock") {
  const unsigned seed = GENERATE(range(0U, 40U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const Time skew = (seed % 4 < 2 ? 47 : -47) * kMillisecond;
  Exchange exchange;
  for (Time time = 0; exchange.sends.size() < 40; time += 3 * kMillisecond + random() % kMillisecond) {
    exchange.sends.push_back({{time, time, time + 1000}, 8});
    const Time received = time + skew + 20'000 + static_cast<Time>(random() % 2000);
    const Time waited = 30'000 + static_cast<Time>(random() % (2 * kMillisecond));
    exchange.receives.push_back({{received, received - waited, received}, 8});
  }
  auto& thinned = seed % 2 == 0 ? exchange.receives : exchange.sends;
  for (int i = 0; i < 2; ++i) thinned.erase(thinned.begin() + 2 + static_cast<int>(random() % 30));
  const auto partners = pair_messages(exchange.sends, exchange.receives, {});
  CHECK(partners.size() - std::ranges::count(partners, kNone) == 38);
  for (std::size_t i = 0; i < partners.size(); ++i) {
    if (partners[i] != kNone)
      CHECK(gap_between(exchange.sends[partners[i]].end.time + skew, exchange.receives[i].end.time) < 22'000);
  }
}

TEST_CASE("a rhythm is found where ends are spaced alike, and not where they are regular or unrelated") {
  std::mt19937 random(GENERATE(range(0U, 40U)));
  const auto ends = [&](Time variation) {
    std::vector<Time> times(30);
    for (Time time = 0; Time & end : times)
      end = time += 10 * kMillisecond + static_cast<Time>(random() % variation);
    return times;
  };
  const std::vector<Time> own = ends(kMillisecond);
  std::vector<Time> later(own.begin() + 7, own.end());
  for (Time& end : later) end += 500 * kMillisecond;
  const SharedRhythm found = find_shared_rhythm(own, later).value_or(SharedRhythm());
  CHECK(found.own == found.other + 7);
  CHECK(found.offset == 500 * kMillisecond);
  CHECK(!find_shared_rhythm(own, ends(kMillisecond)));
  CHECK(!find_shared_rhythm(ends(1), ends(1)));
}

TEST_CASE("order alone pairs what a cut record or a roomy buffer explains") {
  Exchange exchange = exchange_of({8, 16, 8, 16}, 5);
  for (SizedEnd& receive : exchange.receives)
    receive = {{receive.end.time + 150, receive.end.time + 145}, 64};
  CHECK(pair_messages(exchange.sends, exchange.receives, {}) == std::vector<std::uint32_t>{0, 1, 2, 3});
  exchange.receives.resize(2);
  CHECK(pair_messages(exchange.sends, exchange.receives, {.receiver = 270}) ==
        std::vector<std::uint32_t>{0, 1});
  // If the receiver went on, either receive could have got either of two sends.
  CHECK(pair_messages(exchange.sends, exchange.receives, {}) == std::vector{kNone, kNone});
}

}  // namespace
}  // namespace rankscope
