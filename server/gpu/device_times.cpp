#include "server/gpu/device_times.h"

#include "server/dependencies/gaps.h"
#include "server/query/fold.h"

namespace rankscope {
namespace {

/// Long copies show the rate of the link, whereas short ones show its latency.
constexpr std::size_t kKeptCopies = 32;

void keep_longest(std::vector<TimedCopy>& copies) {
  std::ranges::sort(copies, std::greater());
  copies.erase(std::unique(copies.begin(), copies.end()), copies.end());
  copies.resize(std::min(copies.size(), kKeptCopies));
}

struct DevicePlan {
  Question question;
  std::vector<TrackId> mains;

  Interval range() const {
    return {question.window().begin - question.clocks.spread, question.window().end + question.clocks.spread};
  }
  auto fields() { return std::tie(question, mains); }
};

struct DeviceSum {
  std::map<TrackId, DeviceTimes> devices;

  void merge(DeviceSum&& more) {
    for (auto& [track, times] : more.devices) devices[track].merge(std::move(times));
  }
  auto fields() { return std::tie(devices); }
};

IdleCause cause_of(const Idling& idling) {
  if (idling.is_of_host()) return IdleCause::host;
  if (idling.cause == Idling::Cause::unknown) return IdleCause::unknown;
  return idling.cause == Idling::Cause::latency ? IdleCause::latency : IdleCause::dependency;
}

DeviceTimes measure_device(Inquiry& inquiry, Gaps& gaps, const Team& team, const Lead& device,
                           Interval time) {
  DeviceTimes times{time};
  const auto add_work = [&](const Doing& doing) {
    (doing.part == Part::useful ? times.compute
     : doing.part == Part::copy ? times.exposed_copy
                                : times.exposed_communication) += doing.time.length();
    if (doing.communicates) times.communication += doing.time.length();
    if (doing.part != Part::copy) return;
    const Interval copy = inquiry.reader.stretch_at(doing.track, doing.time.begin).time;
    times.longest_copies.push_back({copy.length(), copy.begin, doing.track});
    if (times.longest_copies.size() > 8 * kKeptCopies) keep_longest(times.longest_copies);
  };
  gaps.sweep(team, device, time, add_work, [&](const Idling& idling) {
    const FunctionId function = inquiry.tree.function(gaps.recognisable(idling.context));
    times.idle[{cause_of(idling), function}].add({idling.time.length(), idling.time, idling.host});
  });
  gaps.for_each_launch(device, time, [&](const LaunchCall& launch) {
    ++times.launches;
    times.launch_delay += std::max<Time>(0, launch.work_begin - launch.call.end);
  });
  return times;
}

const Fold<DevicePlan, DeviceSum> kDevices("devices", [](const Trace& trace, const DevicePlan& plan,
                                                         std::span<const Item> runs, DeviceSum& sum,
                                                         Worker& worker) {
  Inquiry inquiry(trace, plan.question, [&] { worker.check(); });
  Gaps gaps(inquiry, plan.range());
  std::vector<std::tuple<const Team*, const Lead*, Interval>> spans;
  for (const TrackId main : plan.mains) {
    const Team& team = inquiry.team_of(main);
    for (const Lead& lead : team.leads) {
      const std::optional<Time> first =
          lead.kind == Lead::Kind::device ? gaps.next_work_from(lead, -kTimeLimit) : std::nullopt;
      if (!first) continue;
      const Interval span{*first, gaps.last_work_before(lead, kTimeLimit)->first};
      spans.emplace_back(&team, &lead, overlap_of(span, plan.question.window_of(team.process)));
    }
  }
  for (const Item run : runs) {
    for (const std::uint32_t number : slices_in(plan.question, run.id, plan.range())) {
      for (const auto& [team, lead, span] : spans) {
        if (const Interval time = overlap_of(span, plan.question.slice(number)); time.length() > 0)
          sum.devices[lead->track()].merge(measure_device(inquiry, gaps, *team, *lead, time));
      }
    }
  }
});

}  // namespace

void IdleTime::add(const IdleTime& more) {
  time += more.time;
  if (std::pair(more.longest.length(), longest.begin) > std::pair(longest.length(), more.longest.begin))
    std::tie(longest, host) = std::pair(more.longest, more.host);
}

void DeviceTimes::merge(DeviceTimes&& more) {
  span = hull_of(span, more.span);
  compute += more.compute;
  exposed_communication += more.exposed_communication;
  exposed_copy += more.exposed_copy;
  communication += more.communication;
  launches += more.launches;
  launch_delay += more.launch_delay;
  for (const auto& [cause, time] : more.idle) idle[cause].add(time);
  longest_copies.insert(longest_copies.end(), more.longest_copies.begin(), more.longest_copies.end());
  keep_longest(longest_copies);
}

std::map<TrackId, DeviceTimes> measure_devices(Query& query, const Question& question,
                                               std::vector<TrackId> mains) {
  const DevicePlan plan{question, std::move(mains)};
  return kDevices.run(query, plan, runs_over(question, plan.range()), "measuring GPUs").devices;
}

}  // namespace rankscope
