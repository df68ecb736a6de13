#include "tests/serving/sample_run.h"

#include <fmt/core.h>

#include <array>

#include "proto/rankscope.pb.h"

namespace rankscope::testing {
namespace {

constexpr int kSampleIterations = 600;
constexpr Time kSamplePeriod = 1000;

struct SampleRank {
  ProcessRef process;
  TrackRef track;
};

/// Rank 1 takes part in every hundredth iteration.
void write_exchange(TraceSink& sink, const std::array<SampleRank, 2>& ranks, int iteration) {
  const Time begin = iteration * kSamplePeriod;
  const auto& [process, track] = ranks[1];
  const Channel channel{ranks[0].process, process, 0, 7};
  sink.send(channel, {begin + 650}, {begin + 650, ranks[0].track}, 64 + iteration);
  sink.enter(track, begin + 100, sink.function("MPI_Recv"),
             sink.attributes(fmt::format(R"({{"iteration":{}}})", iteration)));
  sink.receive(channel, {begin + 100}, {begin + 750, track}, std::nullopt);
  sink.leave(track, begin + 780);
  for (const SampleRank& rank : ranks) {
    sink.collective({.track = rank.track,
                     .time = {begin + 600, begin + 800},
                     .communicator_name = sink.text("world"),
                     .kind = CollectiveKind::allreduce,
                     .bytes_sent = 8,
                     .bytes_received = 8});
  }
  sink.marker({begin, track}, sink.text("exchange"), sink.attributes(R"({"ok":true})"));
}

void write_sample_run(std::size_t /*part*/, TraceSink& sink) {
  std::array<SampleRank, 2> ranks{};
  for (std::uint32_t number = 0; number < ranks.size(); ++number) {
    auto& [process, track] = ranks[number];
    process = sink.add_process({.rank = number, .host = "node"});
    track = sink.add_track({.process = process}, Arrival::in_order);
    sink.enter(track, 0, sink.function("main"));
  }
  const TrackRef busy = ranks[0].track;
  const CounterRef heap = sink.add_counter({.name = "heap", .unit = "B", .process = ranks[0].process});
  for (int iteration = 0; iteration < kSampleIterations; ++iteration) {
    const Time begin = iteration * kSamplePeriod;
    sink.set_counter(heap, begin, iteration * 0.5);
    sink.enter(busy, begin, sink.function("solve"));
    sink.leave(busy, begin + 600);
    sink.enter(busy, begin + 600, sink.function("MPI_Send"));
    if (iteration % 100 == 0) write_exchange(sink, ranks, iteration);
    sink.leave(busy, begin + 800);
  }
  for (const SampleRank& rank : ranks) sink.leave(rank.track, kSampleIterations * kSamplePeriod);
  sink.link_start({0, 1}, {10, busy}, {.kind = ArrowKind::flow});
  sink.link_end({0, 1}, {200, ranks[1].track}, {.kind = ArrowKind::flow});
  sink.warn(WarningKind::stored("sample"), "this run is made up");
}

void set_narrow(pb::Window& window) {
  window.set_from_ns(299'500);
  window.set_to_ns(302'100);
}

/// Runs of equal cells, as "COUNTxCONTEXT/SHARES", for each row.
void add_frame_rows(const pb::RowBatch& batch, std::uint32_t columns,
                    std::map<std::uint32_t, std::string>& rows) {
  std::size_t place = 0;
  for (int row = 0, run = 0; row < batch.rows_size(); ++row) {
    std::vector<std::pair<std::string, std::uint32_t>> runs;
    const std::uint32_t run_count = batch.run_counts(row);
    for (std::uint32_t i = 0; i < (run_count > 0 ? run_count : columns); ++i, ++place) {
      const auto cell = fmt::format("{}/{}", int{batch.planes(1).at(place)}, int{batch.planes(0).at(place)});
      if (runs.empty() || runs.back().first != cell) runs.emplace_back(cell, 0);
      runs.back().second += run_count > 0 ? batch.run_lengths(run++) : 1;
    }
    std::string& line = rows[batch.rows(row)] = fmt::format("track={} cells=", batch.tracks(row));
    for (const auto& [cell, count] : runs) line += fmt::format("{}x{};", count, cell);
  }
}

std::string frame_text(const std::vector<pb::Reply>& replies) {
  std::map<std::uint32_t, std::string> rows;
  for (const pb::Reply& reply : replies) add_frame_rows(reply.rows(), replies[0].frame().columns(), rows);
  std::string text;
  for (const auto& [row, line] : rows) text += line + "\n";
  return text;
}

}  // namespace

ServerSetup sample_run() { return {.script = write_sample_run}; }

void import_sample_run(const std::string& folder) {
  ServerSetup setup = sample_run();
  setup.options.output = folder;
  LocalServer server({kSampleName}, setup);
  answer_text(server, sample_requests().front());
}

std::vector<std::string> sample_requests() {
  std::vector<std::string> requests;
  pb::Request request;
  const auto add = [&] { requests.push_back(request.SerializeAsString()); };
  request.mutable_tracks();
  add();
  request.mutable_profile()->set_grouping(pb::ProfileRequest::TREE);
  add();
  request.mutable_profile()->mutable_window()->set_from_ns(100'300);
  add();
  request.mutable_slots()->set_attributes(true);
  set_narrow(*request.mutable_slots()->mutable_window());
  add();
  request.mutable_stack()->set_at_ns(500'700);
  add();
  request.mutable_messages()->add_kinds(pb::MESSAGE);
  request.mutable_messages()->add_kinds(pb::FLOW);
  add();
  request.mutable_collectives()->set_each_member(true);
  add();
  request.mutable_counters();
  add();
  request.mutable_counters()->set_form(pb::CountersRequest::VALUES);
  set_narrow(*request.mutable_counters()->mutable_window());
  add();
  request.mutable_markers();
  add();
  request.mutable_frame()->set_rows(2);
  request.mutable_frame()->set_columns(16);
  add();
  request.mutable_frame()->set_columns(200);
  add();
  return requests;
}

std::string answer_text(LocalServer& server, const std::string& request) {
  pb::Request parsed;
  parsed.ParseFromString(request);
  if (parsed.has_frame()) return frame_text(server.ask(parsed));
  std::string text;
  for (const Record& record : server.table(parsed)) {
    for (const auto& [column, value] : record) text += fmt::format("{}={} ", column, value.text);
    text.back() = '\n';
  }
  return text;
}

}  // namespace rankscope::testing
