// What the index speeds up, held against reading every step, for more zooms and lengths than a plain scan
// of the run has time for.
#include <catch2/catch.hpp>

#include "proto/rankscope.pb.h"
#include "server/store/track_rows.h"
#include "server/store/track_slots.h"
#include "tests/server/query/random_run.h"

namespace rankscope::testing {
namespace {

struct ImportedRun {
  RandomRun run;
  ScratchFolder folder;
  RankCache cache;
  std::optional<Trace> trace;

  ImportedRun(unsigned seed, RandomRun::Form form) : run(seed, form) {
    ServerSetup setup = run.setup(1, 1);
    setup.options.output = folder.path() / "store";
    pb::Request request;
    request.mutable_info();
    LocalServer({"random"}, setup).ask(request);
    trace.emplace(StoreRef{setup.options.output}, cache);
  }
};

std::vector<Cell> scanned_cells(const Trace& trace, TrackId track, const CellRange& range) {
  const StepSource steps = trace.steps(track);
  StepCursor cursor(steps);
  HeavyPath heavy_path(trace.tree());
  std::vector<Cell> cells;
  CellScanner(trace.tree())
      .scan(
          cursor, range.level, range.first, range.end(),
          [&](std::int64_t count, ContextId context) {
            cells.insert(cells.end(), count, Cell::filled(trace.tree(), context));
          },
          [&](const Mixture& mixture) {
            const ContextId shown = mixture.times.empty() ? mixture.shown : heavy_path(mixture.times);
            cells.push_back(Cell::of(shown, mixture.active, mixture.waiting, range.level));
          });
  return cells;
}

TEST_CASE("rows have the cells that a scan of all steps gives, at every zoom") {
  const unsigned seed = GENERATE(range(200U, 216U));
  ImportedRun imported(seed, seed % 2 == 0 ? RandomRun::Form::calls : RandomRun::Form::samples);
  const Trace& trace = *imported.trace;
  RowPainter painter(trace);
  for (TrackId track = 0; track < trace.track_count(); ++track) {
    if (trace.layout(track).active == 0) continue;
    const auto& steps = imported.run.tracks[track].steps;
    for (int level = 0; level < 20; ++level) {
      const auto count = static_cast<std::uint32_t>(imported.run.between(1, 900));
      const Time inside = steps[imported.run.between(0, std::ssize(steps) - 1)].first;
      const CellRange range{level, (inside >> level) - count / 2, count};
      Row row(CellPlanes::needed_for(trace.tree()), count);
      painter.paint(track, range, row);
      std::vector<Cell> cells;
      cells.reserve(row.size());
      for (std::uint32_t i = 0; i < row.size(); ++i) cells.push_back(row.planes()[i]);
      CAPTURE(seed, track, level, range.first, count);
      REQUIRE((cells == scanned_cells(trace, track, range)));
    }
  }
}

using SlotFields = std::tuple<Time, Time, ContextId, std::uint32_t, std::uint64_t>;

std::vector<SlotFields> slots_where(SlotCursor& cursor, const std::function<bool(const Slot&)>& wanted) {
  std::vector<SlotFields> slots;
  while (const Slot* slot = cursor.next()) {
    if (wanted(*slot))
      slots.emplace_back(slot->time.begin, slot->time.end, slot->context, slot->depth, slot->first_step);
  }
  return slots;
}

TEST_CASE("a cursor that skips gives the slots that one without a filter does") {
  const unsigned seed = GENERATE(range(300U, 324U));
  ImportedRun imported(seed, seed % 4 > 0 ? RandomRun::Form::calls : RandomRun::Form::samples);
  const Trace& trace = *imported.trace;
  for (TrackId track = 0; track < trace.track_count(); ++track) {
    for (int question = 0; question < 6 && trace.steps(track).block_count() > 4; ++question) {
      const Interval window = question % 2 == 0 ? Interval::everything() : imported.run.window();
      const Time function = imported.run.between(0, std::ssize(trace.functions()) - 1);
      const SlotFilter filter(trace.tree(), [&](FunctionId one) { return question < 2 || one == function; });
      SlotCursor all(trace, track, window);
      std::vector<SlotFields> slots =
          slots_where(all, [&](const Slot& slot) { return filter.wants(slot.context); });
      if (slots.empty()) continue;
      const auto length_of = [](const SlotFields& slot) { return std::get<1>(slot) - std::get<0>(slot); };
      std::vector<Time> lengths;
      std::ranges::transform(slots, std::back_inserter(lengths), length_of);
      std::ranges::sort(lengths, std::greater());
      const Time count = imported.run.between(1, std::min<Time>(std::ssize(lengths), 4));
      const Time least = lengths[count - 1];
      CAPTURE(seed, track, question, count, least);
      CHECK(length_of_longest(trace, track, window, &filter, count, 0) <= least);

      std::erase_if(slots, [&](const SlotFields& slot) { return length_of(slot) < least; });
      SlotCursor skipping(trace, track, window, &filter);
      skipping.require_length(least);
      CHECK(slots_where(skipping, [](const Slot&) { return true; }) == slots);
    }
  }
}

TEST_CASE("the index tells the longest calls of a track") {
  const ScratchFolder folder;
  ServerSetup setup{.options = {.output = folder.path() / "store"}};
  setup.script = [](std::size_t /*part*/, TraceSink& sink) {
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = 0})}, Arrival::in_order);
    for (Time call = 1; call <= 8192; ++call) {  // Eight groups, each with 1,024 calls that grow ever longer.
      sink.enter(track, call * 10'000, sink.function("leak"));
      sink.leave(track, call * 10'001);
    }
  };
  pb::Request request;
  request.mutable_info();
  LocalServer({"leak"}, setup).ask(request);
  RankCache cache;
  const Trace trace({setup.options.output}, cache);
  CHECK(length_of_longest(trace, 0, Interval::everything(), nullptr, 1, 0) == 8192);
  CHECK(length_of_longest(trace, 0, Interval::everything(), nullptr, 2, 0) == 7168);
  CHECK(length_of_longest(trace, 0, {0, 50'000'000}, nullptr, 1, 0) == 4096);
}

}  // namespace
}  // namespace rankscope::testing
