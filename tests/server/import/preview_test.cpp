#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <future>

#include "proto/rankscope.pb.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {
namespace {

constexpr std::size_t kParts = 64;
constexpr Time kCalls = 900;

/// A run whose import cannot end before `release`, unless it is for a preview.
class HeldImport {
 public:
  ~HeldImport() { release(); }

  LocalServer& server() { return server_; }
  void release() {
    if (!std::exchange(is_released_, true)) promise_.set_value();
  }

 private:
  void write(std::size_t part, TraceSink& sink) {
    if (sink.wanted_fraction() == 1) released_.wait();
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = part})}, Arrival::in_order);
    const FunctionRef function = sink.function(fmt::format("work {}", part));
    const auto calls = static_cast<Time>(sink.wanted_fraction() * kCalls);
    for (Time call = 0; call < calls; ++call) {
      sink.enter(track, 10 * call, function);
      sink.leave(track, 10 * call + 10);
    }
    sink.place_part(part == 1 ? 500 : 700, 0);
    if (calls < kCalls) sink.warn("cut_short", "it was cut");
  }

  std::promise<void> promise_;
  std::shared_future<void> released_ = promise_.get_future();
  bool is_released_ = false;
  LocalServer server_{{"script"},
                      {.ranks = 2,
                       .options = {.preview_bytes = 1},
                       .script = [this](std::size_t part, TraceSink& sink) { write(part, sink); },
                       .parts = kParts}};
};

pb::Info info_of(LocalServer& server, bool accepts_preview) {
  pb::Request request;
  request.set_preview(accepts_preview);
  request.mutable_info()->set_allow_provisional(accepts_preview);
  return server.ask(request).at(0).info();
}

Records preview_tracks(LocalServer& server) {
  pb::Request request;
  request.set_preview(true);
  request.mutable_tracks()->set_allow_provisional(true);
  return server.table(request);
}

}  // namespace

TEST_CASE("a preview shows the beginnings of a spread of processes, and no numbers, before the import ends") {
  HeldImport held;
  LocalServer& server = held.server();
  const pb::Info preview = info_of(server, true);
  CHECK((preview.preview() && preview.provisional()));
  CHECK((preview.slots() == 0 && preview.warnings().empty()));
  CHECK(preview.end_ns() == 1000);
  CHECK(preview.origin_ns() == 700);
  const Lines tracks = lines_of(preview_tracks(server), {"process", "active_ns"});
  CHECK(tracks == Lines{"0 0", "8 0", "16 0", "24 0", "32 0", "40 0", "48 0", "56 0"});

  pb::Request request;
  request.set_preview(true);
  pb::FrameRequest& frame = *request.mutable_frame();
  frame.set_allow_provisional(true);
  frame.set_rows(100);
  frame.set_columns(100);
  const std::vector<pb::Reply> replies = server.ask(request);
  CHECK_FALSE(replies.at(0).frame().exact());
  CHECK(replies.at(1).rows().tracks_size() == 8);

  held.release();
  request.mutable_profile();  // It is not answered from a preview, whatever it asks for.
  CHECK(server.table(request).size() == kParts);
  const pb::Info whole = info_of(server, true);
  CHECK_FALSE((whole.preview() || whole.provisional()));
  CHECK(whole.slots() == kParts * kCalls);
  CHECK(whole.origin_ns() == 500);
  CHECK(whole.warnings().empty());
  CHECK(lines_of(preview_tracks(server), {"process", "active_ns"}) == tracks);
}

TEST_CASE("no preview is made unless one is asked for in time") {
  HeldImport held;
  held.release();
  CHECK_FALSE(info_of(held.server(), false).provisional());
  CHECK_FALSE(info_of(held.server(), true).preview());
  CHECK_THROWS_WITH(preview_tracks(held.server()), Catch::Contains("no preview"));
}

}  // namespace rankscope::testing
