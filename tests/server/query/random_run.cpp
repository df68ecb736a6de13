#include "tests/server/query/random_run.h"

#include <algorithm>
#include <array>

#include "server/base/pack.h"

namespace rankscope::testing {
namespace {

const std::array<std::string, 6> kNames = {"solve", "MPI_Wait", "apply", "MPI_Barrier", "zone", "fwrite"};
constexpr std::uint64_t kOriginTicks = std::uint64_t{1} << 60;

/// Large and sparse, so that some miss the array of small ids.
std::uint32_t record_id(std::size_t path) {
  return static_cast<std::uint32_t>(path % 2 == 0 ? path : path * 1'000'003);
}

}  // namespace

RandomRun::RandomRun(unsigned seed, Form recorded_as) : random(seed), form(recorded_as) {
  processes = static_cast<std::uint32_t>(between(1, 4));
  for (std::uint32_t process = 0; process < processes; ++process) {
    add_track(process, true);
    if (between(0, 2) == 0) add_track(process, false);
  }
  span = {kTimeLimit, -kTimeLimit};
  for (const PlainTrack& track : tracks)
    span = {std::min(span.begin, track.steps.front().first), std::max(span.end, track.steps.back().first)};
  if (form == Form::calls) add_events();
}

std::size_t RandomRun::path_number(const Path& path) {
  const auto [found, is_new] = numbers_.try_emplace(path, paths.size());
  if (is_new) {
    paths.push_back(path);
    waits.push_back(
        std::ranges::any_of(path, [](const std::string& name) { return name.starts_with("MPI_"); }));
  }
  return found->second;
}

void RandomRun::add_track(std::uint32_t process, bool main) {
  PlainTrack& track = tracks.emplace_back(PlainTrack{process, main});
  const Time steps =
      std::array{Time{2}, between(3, 600), between(250, 260), between(1500, 9000)}[between(0, 3)];
  const bool recursive = between(0, 4) == 0;
  const Time names = recursive ? 1 : between(2, kNames.size());
  const std::size_t deepest = recursive ? 150 : between(1, 4);
  const Time pace = std::array{1, 40, 5000}[between(0, 2)];
  const bool repeats =
      form != Form::calls && between(0, 1) == 0;  // As a sampler does that is quicker than calls.
  Time now = between(-50 * pace, 50 * pace);
  Path path;
  std::vector<std::size_t> open;
  const auto step_to = [&](const Path& next) {
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(path, next).in1 - path.begin());
    if (!track.steps.empty())
      track.stretches.push_back({track.steps.back().second, {track.steps.back().first, now}});
    for (; open.size() > shared; open.pop_back()) track.slots[open.back()].time.end = now;
    while (open.size() < next.size()) {
      open.push_back(track.slots.size());
      track.slots.push_back({path_number(Path(next.data(), next.data() + open.size())), {now, now}});
    }
    track.steps.emplace_back(now, path_number(path = next));
    now += between(0, 3) == 0 ? 0 : between(0, 1500) == 0 ? between(0, 1'000'000 * pace) : between(1, pace);
  };
  for (Time i = 0; i < steps; ++i) {
    Path next = path;
    for (Time moves = form == Form::calls            ? 1
                      : repeats && between(0, 3) > 0 ? 0
                                                     : between(0, 4);
         moves > 0; --moves) {
      const bool enters =
          next.empty() || (next.size() < deepest && between(0, 99) < (recursive && i % 1400 < 700 ? 80 : 45));
      const bool rare = between(0, 1500) == 0;  // So that the index lets listings of it skip.
      enters ? next.push_back(rare ? "rare" : kNames[between(0, names - 1)]) : next.pop_back();
    }
    step_to(next);
  }
  while (!path.empty()) step_to(form == Form::calls ? Path(path.begin(), path.end() - 1) : Path());
}

void RandomRun::add_events() {
  const auto any_track = [&] { return static_cast<std::uint32_t>(between(0, std::ssize(tracks) - 1)); };
  for (Time i = between(0, 900); i > 0; --i) {
    const Time sent = between(span.begin, span.end);
    const Time delay = between(0, 9) == 0
                           ? 0
                           : between(-span.length() / 500, span.length() / (between(0, 50) == 0 ? 2 : 100));
    messages.push_back({any_track(), any_track(), sent, std::clamp(sent + delay, span.begin, span.end),
                        between(0, 2), messages.size()});
  }
  for (Time i = between(0, 40); i > 0; --i) {
    PlainCollective& collective = collectives.emplace_back();
    for (std::uint32_t track = 0; track < tracks.size(); ++track) {
      const Time begin = span.end - 4 * i * (span.length() / 200 + 1) + between(0, span.length() / 200);
      if (tracks[track].main)
        collective.members.push_back(
            {track, {begin, begin + between(0, 1) * between(0, span.length() / 50)}});
    }
  }
  for (Time i = between(1, 1200), now = span.begin; i > 0 && now <= span.end;
       --i, now += between(1, span.length() / 600 + 1)) {
    counter.emplace_back(now, static_cast<double>(between(-40, 40)) / 4);
  }
  for (Time i = between(0, 600); i > 0; --i) markers.emplace_back(between(span.begin, span.end), any_track());
}

Interval RandomRun::window() {
  const auto& steps = tracks[between(0, std::ssize(tracks) - 1)].steps;
  const auto on_step = [&] {
    return steps[between(0, 3) == 0 ? between(0, std::ssize(steps) - 1) / 256 * 256
                                    : between(0, std::ssize(steps) - 1)]
        .first;
  };
  const Time one = on_step() + between(0, 1) * between(-3, 3);
  const Time other =
      between(0, 1) == 0
          ? on_step()
          : one + between(-1, 1) *
                      (Time{1} << between(0, std::bit_width(static_cast<std::uint64_t>(span.length())) + 1));
  return {std::min(one, other), std::max(one, other)};
}

ServerSetup RandomRun::setup(int ranks, unsigned threads) const {
  ServerSetup setup{.ranks = ranks, .threads = threads, .options = {.memory_bytes = 64 << 10}};
  setup.parts = form == Form::mapped_samples ? 1 : processes;
  setup.script = [this](std::size_t part, TraceSink& sink) {
    form == Form::mapped_samples ? map_records(sink) : read_process(processes - 1 - part, sink);
  };
  return setup;
}

ContextRef RandomRun::context_of(std::size_t path, TraceSink& sink) const {
  ContextRef context = ContextRef::idle;
  for (const std::string& name : paths[path]) context = sink.context(context, sink.function(name));
  return context;
}

void RandomRun::read_steps(const PlainTrack& track, TrackRef ref, TraceSink& sink) const {
  std::size_t height = 0;
  for (const auto& [time, path] : track.steps) {
    if (form == Form::samples) {
      sink.sample(ref, time, context_of(path, sink));
    } else if (paths[path].size() > height) {
      sink.enter(ref, time, sink.function(paths[path].back()));
    } else {
      sink.leave(ref, time);
    }
    height = paths[path].size();
  }
}

void RandomRun::read_process(std::uint32_t process, TraceSink& sink) const {
  std::vector<ProcessRef> ranks;
  ranks.reserve(processes);
  for (std::uint32_t rank = 0; rank < processes; ++rank) ranks.push_back(sink.add_process({.rank = rank}));
  sink.add_track({.process = ranks[process], .name = "empty", .order = -1}, Arrival::in_order);
  for (std::uint32_t track = 0; track < tracks.size(); ++track) {
    if (tracks[track].process != process) continue;
    const TrackRef ref = sink.add_track({.process = ranks[process], .order = track}, Arrival::in_order);
    read_steps(tracks[track], ref, sink);
    sink.close_track(ref, span.end);
    for (const PlainMessage& message : messages) {
      const Channel channel{ranks[tracks[message.from_track].process],
                            ranks[tracks[message.to_track].process], 7, message.tag};
      const Posting posting{0, message.bytes};  // Bytes number the messages.
      if (message.from_track == track) sink.send(channel, posting, {message.sent, ref}, message.bytes);
      if (message.to_track == track) sink.receive(channel, posting, {message.received, ref}, std::nullopt);
    }
    for (const PlainCollective& collective : collectives) {
      for (const auto& [member, time] : collective.members) {
        if (member == track) sink.collective({ref, time, 1, sink.text("world"), CollectiveKind::allreduce});
      }
    }
    for (const auto& [time, owner] : markers) {
      if (owner == track) sink.marker({time, ref}, sink.text("mark"));
    }
  }
  if (process != 0) return;
  for (const bool accumulated : {false, true}) {
    const CounterRef ref = sink.add_counter({.name = accumulated ? "work" : "load",
                                             .process = ranks[0],
                                             .accumulated = accumulated,
                                             .end = span.end});
    for (auto sample = counter.rbegin(); sample != counter.rend(); ++sample)
      sink.set_counter(ref, sample->first, sample->second);
  }
}

void RandomRun::map_records(TraceSink& sink) const {
  std::string records;
  for (const PlainTrack& track : tracks) {
    for (const auto& [time, path] : track.steps)
      records += pack(std::pair(kOriginTicks + time, record_id(path)));
  }
  const std::string file = folder_.path() / "records";
  if (!std::filesystem::exists(file)) folder_.write("records", records);
  std::uint64_t offset = 0;
  for (const PlainTrack& track : tracks) {
    const TrackRef ref =
        sink.add_track({.process = sink.add_process({.rank = track.process}), .order = track.main ? 0 : 1},
                       Arrival::in_order);
    sink.map_track(
        ref, {.path = file, .offset = offset, .count = track.steps.size(), .origin_ticks = kOriginTicks});
    offset += 12 * track.steps.size();
  }
  std::vector<std::pair<std::uint32_t, ContextRef>> ids;
  for (std::size_t path = 1; path < paths.size(); ++path)
    ids.emplace_back(record_id(path), context_of(path, sink));
  sink.map_ids(ids);
}

}  // namespace rankscope::testing
