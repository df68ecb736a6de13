#include "server/formats/chrome/stripes.h"

#include <fmt/core.h>

#include <random>

#include "tests/server/formats/chrome/fixture.h"
#include "tests/server/formats/digest_shelf.h"

namespace rankscope::chrome {
namespace {

testing::DigestShelf digests_of(const std::string& path, std::uint32_t pieces, std::uint64_t stripe_bytes) {
  return {pieces, stripe_bytes, [&](Piece piece, DigestSink& sink) { digest_stripes(path, piece, sink); }};
}

std::string usual_event(std::mt19937& random) {
  const auto below = [&](unsigned count) { return random() % count; };
  const std::string place = fmt::format("'pid':{},'tid':{},'ts':{}", below(2), below(3), below(1000));
  switch (below(9)) {
    case 0:
      return fmt::format("{{'ph':'{}','name':'g{}',{},'args':{{'n':{}}}}}", "BE"[below(2)], below(3), place,
                         below(9));
    case 1:
      return fmt::format("{{'ph':'{}','name':'f','cat':'c','id':{},{}}}", "stfbe"[below(5)], below(5), place);
    case 2:
      return fmt::format("{{'ph':'{}','name':'m','s':'{}',{},'args':{{'v':{}}}}}", "iC"[below(2)],
                         "tpg"[below(3)], place, below(9));
    case 3:
      return fmt::format("{{'ph':'M','name':'thread_name',{},'args':{{'name':'t{}'}}}}", place, below(9));
    case 4:
      return fmt::format(
          "{{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel',{},'dur':2,'args':{{'correlation':{}}}}"
          "}",
          place, below(40));
    case 5:
      return fmt::format(
          "{{'ph':'X','cat':'kernel','name':'ncclKernel_AllReduce','pid':9,'tid':7,'ts':{},'dur':3,"
          "'args':{{'correlation':{},'Process Group Name':'{}'}}}}",
          below(1000), below(40), below(2));
    default:
      return fmt::format("{{'ph':'X','name':'f{}',{},'dur':{},'args':{{'k':[{{'n':{}}}]}}}}", below(5), place,
                         below(30), below(99));
  }
}

/// Each would mislead a parser that begins in the middle, or needs a repair.
const Lines kOddEvents = {
    "{'ph':'X','ts':1,'dur':1,'args':{'l':[{'ph':'X','name':'inner','ts':2,'dur':1},{'ph':'i','ts':3}]}}",
    "{'ph':'X','name':'long','ts':1,'dur':1,'args':{'text':'" + std::string(900, '{') + "'}}",
    "{'ph':'X','name':'nan','ts':5,'dur':1,'args':{'x':NaN}}",
    "{'ph':'X','name':'torn','ts':",
    "{'ph':'X','ts':'never'}, {'ph':'X','ts':4,'dur':'long'}, {'ph':'?','ts':4}, {}, junk",
    "{'ph':'C','name':'c','ts':4,'args':{'v':'many'}}",
    "{'ph':'i','ts':1e15}], 'baseTimeNanoseconds': 7} {'traceEvents':[{'ph':'i','ts':8}",
};

std::string random_trace(std::mt19937& random, unsigned odd_events) {
  Lines events(300);
  for (std::string& event : events) event = usual_event(random);
  for (; odd_events > 0; --odd_events)
    events[random() % events.size()] = kOddEvents[random() % kOddEvents.size()];
  std::string text = "{'schemaVersion':1,'traceEvents':[";
  for (const std::string& event : events) text += event + (&event == &events.back() ? "" : ",\n");
  return as_json(text + "],'distributedInfo':{'rank':3},'stackFrames':{'a':[{'ph':'i','ts':9}]}}");
}

}  // namespace

TEST_CASE("the stripes of a usual file fit together, so that no event is parsed again") {
  std::mt19937 random(1);
  const std::string text = random_trace(random, 0);
  const ScratchFolder folder;
  const std::string path = folder.write("trace.json", GENERATE(true, false) ? text : testing::gzipped(text));
  auto shelf = digests_of(path, GENERATE(2U, 5U), GENERATE(333U, 4000U));
  std::size_t events = 0;
  const Replay replay = replay_stripes(shelf, [&](const ParsedEvent& /*event*/) { ++events; });
  CHECK(events == 300);
  REQUIRE(replay.header);
  CHECK(replay.header->rank == 3U);
}

TEST_CASE("a file gives the same trace and warnings however it is divided") {
  const unsigned seed = GENERATE(range(0U, 16U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  std::string text = random_trace(random, seed % 8 * 2);
  if (seed % 3 == 0) text = testing::gzipped(text);
  if (seed % 5 == 0) text.resize(text.size() * 9 / 10);
  const ScratchFolder folder;
  const std::string path = folder.write("trace.json", text);
  const TraceDump divided = dump_trace({path}, {.ranks = 1 + static_cast<int>(seed % 4),
                                                .threads = 2,
                                                .options = {.stripe_bytes = 40 + random() % 700}});
  CHECK(testing::difference(dump_trace({path}), divided).empty());
}

}  // namespace rankscope::chrome
