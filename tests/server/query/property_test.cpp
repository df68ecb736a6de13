// Every query, held against a plain scan of seeded random runs, on 1, 2 and 5 ranks.
#include <catch2/catch.hpp>

#include "proto/rankscope.pb.h"
#include "server/base/job.h"
#include "tests/server/query/plain_answers.h"

namespace rankscope::testing {
namespace {

constexpr unsigned kSeeds = 27;
const std::vector<std::string> kSlotColumns = {"track", "depth", "function", "begin_ns", "end_ns"};
const std::vector<std::string> kProfileColumns = {"function", "calls", "inclusive_ns", "exclusive_ns"};

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

/// Names the first difference, since whole answers are too long to read.
void expect_same(const Lines& got, const Lines& expected) {
  const auto [first, second] = std::ranges::mismatch(got, expected);
  CAPTURE(first - got.begin());
  REQUIRE((first == got.end() ? "no more" : *first) == (second == expected.end() ? "no more" : *second));
}

/// One random question's window and tracks.
struct Scope {
  Interval window;
  plain::Tracks tracks;
  bool bounded;

  Scope(RandomRun& run, bool whole) : window(whole ? Interval::everything() : run.window()), bounded(!whole) {
    const auto count = static_cast<std::uint32_t>(run.tracks.size());
    for (const std::uint32_t track : all_below(count)) {
      if (whole || run.between(0, 3) > 0 || (tracks.empty() && track + 1 == count)) tracks.push_back(track);
    }
  }
  template <class Request>
  Request* select(Request* request) const {
    for (const std::uint32_t track : tracks) {
      pb::Range& range = *request->mutable_selection()->add_tracks();
      range.set_first(track);
      range.set_last(track);
    }
    return request;
  }
  template <class Request>
  Request* apply(Request* request) const {
    if (bounded) request->mutable_window()->set_from_ns(window.begin);
    if (bounded) request->mutable_window()->set_to_ns(window.end);
    return select(request);
  }
};

void check_profiles(LocalServer& server, RandomRun& run, const Scope& scope) {
  pb::Request request;
  pb::ProfileRequest& profile = *scope.apply(request.mutable_profile());
  const auto ask = [&](pb::ProfileRequest::Grouping grouping, Lines columns) {
    profile.set_grouping(grouping);
    columns.insert(columns.end(), kProfileColumns.begin(), kProfileColumns.end());
    Records records = server.table(request);
    for (Path path; Record & record : records) {
      if (grouping != pb::ProfileRequest::TREE) break;
      path.resize(record["depth"].integer);
      path.push_back(record["function"].text);
      record["function"].text = plain::joined(path);
    }
    // Callers of what was called, with neither time nor calls of their own in the window.
    std::erase_if(records, [](Record& record) {
      return record["calls"].integer == 0 && record["inclusive_ns"].integer == 0;
    });
    return sorted(lines_of(records, columns));
  };
  const auto expect = [&](bool by_path, auto group_of) {
    return plain::profile(run, scope.tracks, scope.window, by_path, group_of);
  };
  const auto no_group = [](std::uint32_t) { return std::string(); };
  expect_same(ask(pb::ProfileRequest::FUNCTION, {}), expect(false, no_group));
  expect_same(ask(pb::ProfileRequest::TREE, {}), expect(true, no_group));
  expect_same(ask(pb::ProfileRequest::TRACK, {"track"}),
              expect(false, [](std::uint32_t track) { return std::to_string(track) + " "; }));
  expect_same(ask(pb::ProfileRequest::PROCESS, {"process"}), expect(false, [&](std::uint32_t track) {
                return std::to_string(run.tracks[track].process) + " ";
              }));

  profile.set_grouping(pb::ProfileRequest::FUNCTION);
  Lines first = lines_of(server.table(request), kProfileColumns);
  profile.set_limit(run.between(1, 4));
  first.resize(std::min<std::size_t>(first.size(), profile.limit()));
  expect_same(lines_of(server.table(request), kProfileColumns), first);
  profile.clear_limit();

  const std::string& name = run.paths.back().back();
  profile.mutable_under()->set_text(name);
  Records under = server.table(request);
  std::erase_if(under, [](Record& record) { return record["exclusive_ns"].integer == 0; });
  expect_same(sorted(lines_of(under, {"function", "exclusive_ns"})),
              plain::exclusive_under(run, scope.tracks, scope.window, name));
}

Lines lines(const std::vector<plain::ListedSlot>& slots) {
  Lines spelled;
  for (const plain::ListedSlot& slot : slots) spelled.push_back(slot.line());
  return spelled;
}

/// `slots` are all of the scope.
void check_listings(LocalServer& server, RandomRun& run, const Scope& scope,
                    const std::vector<plain::ListedSlot>& slots) {
  for (const std::string function : {"", "rare", "apply"}) {
    const auto max_depth = static_cast<std::uint32_t>(run.between(0, 3) * (function.empty() ? 1 : 50));
    std::vector<plain::ListedSlot> wanted = slots;
    std::erase_if(wanted, [&](const auto& slot) {
      return slot.depth > max_depth || !slot.function.starts_with(function);
    });
    pb::Request request;
    pb::SlotsRequest& listing = *scope.apply(request.mutable_slots());
    listing.mutable_function()->set_text(function);
    if (run.between(0, 1) == 0) listing.mutable_function()->set_syntax(pb::Pattern::EXACT);
    listing.set_max_depth(max_depth);
    CAPTURE(function, max_depth);
    expect_same(lines_of(server.table(request), kSlotColumns), lines(wanted));
    if (wanted.empty()) continue;

    // The length of one of the longest, so that the index lets most of a track be skipped.
    std::vector<Time> lengths;
    lengths.reserve(wanted.size());
    for (const plain::ListedSlot& slot : wanted) lengths.push_back(slot.time.length());
    std::ranges::sort(lengths, std::greater());
    const Time least = lengths[run.between(0, std::min<Time>(std::ssize(lengths) - 1, 8))];
    listing.set_min_length_ns(least);
    std::erase_if(wanted, [&](const auto& slot) { return slot.time.length() < least; });
    CAPTURE(least);
    expect_same(lines_of(server.table(request), kSlotColumns), lines(wanted));
  }
}

void check_searches(LocalServer& server, RandomRun& run, const Scope& scope,
                    const std::vector<plain::ListedSlot>& all) {
  const auto place = [](const plain::ListedSlot& slot) {
    return std::tuple(slot.time.begin, slot.track, slot.depth);
  };
  for (const auto& [pattern, function] : {std::pair("SOLV", "solve"), {"rare", "rare"}, {"", ""}}) {
    std::vector<plain::ListedSlot> slots = all;
    std::erase_if(slots, [name = function](const auto& slot) { return !slot.function.starts_with(name); });
    pb::Request request;
    pb::SearchRequest& search = *scope.apply(request.mutable_search());
    search.mutable_function()->set_text(pattern);
    search.set_limit(run.between(1, 4));
    const auto expect_first = [&](pb::SearchRequest::Goal goal, std::vector<plain::ListedSlot> best_first) {
      search.set_goal(goal);
      CAPTURE(search.function().text(), goal, search.limit(), search.from().begin_ns());
      best_first.resize(std::min<std::size_t>(best_first.size(), search.limit()));
      expect_same(lines_of(server.table(request), kSlotColumns), lines(best_first));
    };
    std::ranges::stable_sort(slots, {}, place);
    expect_first(pb::SearchRequest::NEXT, slots);
    expect_first(pb::SearchRequest::PREVIOUS, {slots.rbegin(), slots.rend()});
    const std::tuple from(run.window().begin, 1U, std::size_t{0});
    search.mutable_from()->set_begin_ns(std::get<0>(from));
    search.mutable_from()->set_track(1);
    expect_first(pb::SearchRequest::NEXT, {std::ranges::upper_bound(slots, from, {}, place), slots.end()});
    expect_first(pb::SearchRequest::PREVIOUS,
                 {std::reverse_iterator(std::ranges::lower_bound(slots, from, {}, place)), slots.rend()});
    std::ranges::stable_sort(slots, {}, [](const auto& slot) { return -slot.time.length(); });
    expect_first(pb::SearchRequest::LONGEST, slots);
  }
}

void check_slots(LocalServer& server, RandomRun& run, const Scope& scope) {
  const std::vector<plain::ListedSlot> slots = plain::slots(run, scope.tracks, scope.window);
  pb::Request request;
  scope.apply(request.mutable_slots());
  expect_same(lines_of(server.table(request), kSlotColumns), lines(slots));
  check_listings(server, run, scope, slots);
  check_searches(server, run, scope, slots);

  const Time instant = run.window().begin;
  scope.select(request.mutable_stack())->set_at_ns(instant);
  expect_same(lines_of(server.table(request), {"track", "stack"}), plain::stacks(run, scope.tracks, instant));
}

void check_events(LocalServer& server, RandomRun& run, const Scope& scope) {
  pb::Request request;
  scope.apply(request.mutable_messages());
  const Records messages = server.table(request);
  CHECK(std::ranges::is_sorted(messages, {}, [](const Record& row) {
    return std::min(row.at("send_ns").integer, row.at("receive_ns").integer);
  }));
  expect_same(sorted(lines_of(messages, {"from_track", "to_track", "send_ns", "receive_ns", "bytes", "tag"})),
              plain::messages(run, scope.tracks, scope.window));

  scope.apply(request.mutable_collectives());
  expect_same(lines_of(server.table(request), {"members", "begin_ns", "end_ns"}),
              plain::collectives(run, scope.tracks, scope.window));

  Lines markers;
  std::vector<Time> density(7);
  for (const auto& [time, track] : run.markers) {
    if (!scope.window.contains(time) || std::ranges::count(scope.tracks, track) == 0) continue;
    markers.push_back(std::to_string(time) + " " + std::to_string(track));
    if (scope.bounded) ++density[(time - scope.window.begin) * 7 / scope.window.length()];
  }
  scope.apply(request.mutable_markers());
  expect_same(sorted(lines_of(server.table(request), {"time_ns", "track"})), sorted(markers));
  if (scope.bounded && scope.window.length() > 0) {
    scope.apply(request.mutable_density())->set_columns(7);
    const Records counts = server.table(request);
    for (std::size_t i = 0; i < density.size(); ++i)
      CHECK(counts.at(0).at("markers").list.at(i).integer == density[i]);
  }

  scope.apply(request.mutable_counters())->clear_selection();
  const Records counters = server.table(request);
  REQUIRE(counters.size() == 2);
  for (const Record& counter : counters) {
    const plain::Levels levels = plain::counter(run, counter.at("name").text == "work", scope.window);
    REQUIRE(counter.at("min").null == !levels.min);
    CHECK(counter.at("min").real == levels.min.value_or(0));
    CHECK(counter.at("max").real == levels.max.value_or(0));
    CHECK(counter.at("total").real == Approx(levels.total).epsilon(1e-9).margin(1e-10));
  }
}

Lines stacks_of_contexts(LocalServer& server) {
  pb::Request request;
  request.mutable_contexts()->set_all(true);
  Lines stacks(1);
  std::map<std::uint32_t, std::string> names;
  for (const pb::Reply& reply : server.ask(request)) {
    const pb::Contexts& contexts = reply.contexts();
    for (const pb::Function& function : contexts.functions()) names[function.id()] = function.name();
    for (int i = 0; i < contexts.ids_size(); ++i) {
      stacks.push_back(stacks.at(contexts.parents(i)) + (contexts.parents(i) == 0 ? "" : ";") +
                       names.at(contexts.function_ids(i)));
    }
  }
  return stacks;
}

/// The track and cells of each row.
std::map<std::uint32_t, std::pair<std::uint32_t, Lines>> decode_rows(const std::vector<pb::Reply>& replies,
                                                                     const Lines& stacks) {
  std::map<std::uint32_t, std::pair<std::uint32_t, Lines>> rows;
  for (const pb::Reply& reply : replies) {
    const pb::RowBatch& batch = reply.rows();
    for (int row = 0, place = 0, run = 0; row < batch.rows_size(); ++row) {
      Lines cells;
      const bool plain_cells = batch.run_counts(row) == 0;
      for (std::uint32_t i = plain_cells ? replies[0].frame().columns() : batch.run_counts(row); i > 0;
           --i, ++place) {
        const auto byte = [&](int plane) {
          return static_cast<unsigned char>(batch.planes(plane).at(place));
        };
        std::uint32_t context = 0;
        for (int plane = batch.planes_size() - 1; plane > 0; --plane) context = context << 8 | byte(plane);
        const std::string cell =
            stacks.at(context) + " " + std::to_string(byte(0) & 7) + " " + std::to_string(byte(0) >> 3);
        cells.insert(cells.end(), plain_cells ? 1 : batch.run_lengths(run++), cell);
      }
      REQUIRE(rows.try_emplace(batch.rows(row), batch.tracks(row), cells).second);
    }
  }
  return rows;
}

void check_frame(LocalServer& server, RandomRun& run, const Scope& scope, const Lines& stacks) {
  const Interval window =
      scope.bounded ? Interval{scope.window.begin, std::max(scope.window.end, scope.window.begin + 1)}
                    : Interval{run.span.begin, run.span.end + 1};
  pb::Request request;
  pb::FrameRequest& frame = *scope.apply(request.mutable_frame());
  frame.set_columns(static_cast<std::uint32_t>(run.between(1, Time{1} << run.between(0, 10))));
  frame.set_rows(static_cast<std::uint32_t>(run.between(1, 6)));
  if (run.between(0, 3) == 0) frame.set_depth(static_cast<std::uint32_t>(run.between(0, 2)));
  const std::vector<pb::Reply> replies = server.ask(request);
  const pb::FrameHeader& header = replies.at(0).frame();
  const auto cell = static_cast<Time>(header.cell_ns());
  CAPTURE(header.from_ns(), cell, header.columns());
  CHECK((header.exact() && std::has_single_bit(header.cell_ns()) && header.from_ns() % cell == 0));
  CHECK((header.from_ns() <= window.begin && header.from_ns() + cell * header.columns() >= window.end));
  CHECK(header.columns() >= std::min<Time>(frame.columns(), window.length()));
  CHECK(header.columns() <= 2 * frame.columns() + 1);

  const auto rows = decode_rows(replies, stacks);
  const plain::Tracks shown = plain::rows(run, scope.tracks, frame.rows());
  REQUIRE(rows.size() == shown.size());
  for (const auto& [row, content] : rows) {
    REQUIRE(content.first == shown.at(row));
    expect_same(content.second, plain::cells(run, content.first, header.from_ns(), cell, header.columns(),
                                             frame.has_depth() ? frame.depth() + 1 : kNone));
  }
}

}  // namespace

TEST_CASE("every query agrees with a plain scan") {
  const unsigned seed = GENERATE(range(0U, kSeeds));
  const int ranks = std::array{1, 2, 5}[seed % 3];
  CAPTURE(seed, ranks);
  RandomRun run(seed, seed / 3 % 3 != 2 ? RandomRun::Form::calls
                      : seed % 2 == 0   ? RandomRun::Form::samples
                                        : RandomRun::Form::mapped_samples);
  LocalServer server({"random"}, run.setup(ranks, 1 + seed / 2 % 2));

  pb::Request request;
  request.mutable_info();
  const pb::Info info = server.ask(request).at(0).info();
  CHECK(info.tracks() == run.tracks.size());
  CHECK(Interval{info.begin_ns(), info.end_ns()} == run.span);
  CHECK(info.messages() == run.messages.size());
  REQUIRE(info.has_slots() == (run.form == RandomRun::Form::calls));
  if (info.has_slots())
    CHECK(info.slots() == plain::slots(run, all_below(run.tracks.size()), Interval::everything()).size());

  const Lines stacks = stacks_of_contexts(server);
  for (int question = 0; question < 12; ++question) {
    const Scope scope(run, question == 0);
    CAPTURE(question, scope.window.begin, scope.window.end);
    check_frame(server, run, scope, stacks);
    if (question >= 4) continue;
    check_profiles(server, run, scope);
    check_slots(server, run, scope);
    if (run.form == RandomRun::Form::calls) check_events(server, run, scope);
  }
}

TEST_CASE("answers are the same bytes for any ranks and threads, also from a store that others wrote") {
  const unsigned seed = GENERATE(range(100U, 104U));
  CAPTURE(seed);
  const RandomRun run(seed, seed % 2 == 0 ? RandomRun::Form::calls : RandomRun::Form::mapped_samples);
  const auto everything = [](LocalServer server) {
    Lines replies;
    pb::Request request;
    const auto ask = [&] {
      for (const pb::Reply& reply : server.ask(request)) replies.push_back(reply.SerializeAsString());
    };
    request.mutable_contexts()->set_all(true), ask();
    request.mutable_tracks(), ask();
    request.mutable_profile(), ask();
    request.mutable_slots(), ask();
    request.mutable_messages(), ask();
    request.mutable_collectives()->set_each_member(true), ask();
    request.mutable_counters(), ask();
    request.mutable_markers(), ask();
    request.mutable_activity()->set_columns(50), ask();
    return replies;
  };
  const Lines alone = everything(LocalServer({"random"}, run.setup(1, 1)));
  const ScratchFolder folder;
  ServerSetup importing = run.setup(5, 2);
  importing.options.output = folder.path() / "store";
  CHECK((everything(LocalServer({"random"}, importing)) == alone));
  CHECK((everything(LocalServer({importing.options.output}, {.ranks = 2})) == alone));
}

}  // namespace rankscope::testing
