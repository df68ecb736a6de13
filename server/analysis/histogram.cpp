#include <cmath>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/query/subject.h"
#include "server/query/table_writer.h"
#include "server/store/track_slots.h"

namespace rankscope {
namespace {

constexpr std::uint32_t kUsualDurationBins = 20;
constexpr std::uint32_t kMostDurationBins = 4096;
constexpr Time kWidestLinearRange = 20;

struct Durations {
  std::uint64_t calls = 0;
  Time total = 0;
  Time shortest = kTimeLimit;
  Interval longest{0, -1};
  TrackId longest_track = kNone;

  void add(const Durations& more) {
    const auto order = [](const Durations& one) {
      return std::tuple(-one.longest.length(), one.longest.begin, one.longest_track);
    };
    const Durations& longer = order(more) < order(*this) ? more : *this;
    *this = {calls + more.calls, checked_sum(total, more.total), std::min(shortest, more.shortest),
             longer.longest, longer.longest_track};
  }
};

struct Histogram {
  std::vector<Durations> bins;

  void merge(Histogram&& more) {
    bins.resize(std::max(bins.size(), more.bins.size()));
    for (std::size_t bin = 0; bin < more.bins.size(); ++bin) bins[bin].add(more.bins[bin]);
  }
  auto fields() { return std::tie(bins); }
};

struct HistogramPlan {
  Interval window;
  FunctionSet functions;
  std::vector<Time> edges;  ///< The least length in each bin but the first.

  auto fields() { return std::tie(window, functions, edges); }
};

const Fold<HistogramPlan, Histogram> kHistogram("histogram", [](const Trace& trace, const HistogramPlan& plan,
                                                                std::span<const Item> tracks,
                                                                Histogram& histogram, Worker& worker) {
  histogram.bins.resize(plan.edges.size() + 1);
  for (const Item track : tracks) {
    SlotCursor slots(trace, track.id, plan.window);
    for (std::uint64_t count = 0; const Slot* slot = slots.next(); ++count) {
      if (count % 4096 == 0) worker.check();
      if (!plan.functions.contains(trace.tree().function(slot->context)) ||
          !plan.window.contains(slot->time.begin))
        continue;
      const Time length = slot->time.length();
      histogram.bins[std::ranges::upper_bound(plan.edges, length) - plan.edges.begin()].add(
          {1, length, length, slot->time, track.id});
    }
  }
});

std::vector<Time> bin_edges(Time shortest, Time longest, std::uint32_t bins, bool logarithmic) {
  const auto base = static_cast<double>(std::max<Time>(shortest, 1));
  std::vector<Time> edges;
  for (std::uint32_t bin = 1; bin < bins; ++bin) {
    const Time edge = logarithmic
                          ? std::llround(base * std::pow(share_of(longest + 1, base), share_of(bin, bins)))
                          : shortest + part_of(longest + 1 - shortest, bin, bins);
    if (edge > (edges.empty() ? shortest : edges.back()) && edge <= longest) edges.push_back(edge);
  }
  return edges;
}

void write_duration_bins(Query& query, const Durations& all, std::span<const Time> edges,
                         const Histogram& histogram) {
  TableWriter table(query, tables::histogram::kBins);
  for (std::size_t place = 0; place < histogram.bins.size(); ++place) {
    const Durations& bin = histogram.bins[place];
    table.row(place == 0 ? all.shortest : edges[place - 1],
              place == edges.size() ? all.longest.length() : edges[place] - 1, bin.calls, bin.total,
              id_or_null(bin.longest_track), only_if(bin.calls > 0, bin.longest.begin),
              only_if(bin.calls > 0, bin.longest.end));
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::HistogramRequest& request) {
  if (request.bins() > kMostDurationBins)
    fail(ErrorCode::limit, "ask for at most {} bins, not {}", kMostDurationBins, request.bins());
  const std::vector<TrackId> tracks = selected_tracks(query, request.selection());
  HistogramPlan plan{window_of(request.window()), matching_functions(query, request.function())};
  Durations all;
  for (const Durations& bin : kHistogram.run(query, plan, tracks, "measuring calls").bins) all.add(bin);
  const bool any = all.calls > 0;
  const bool logarithmic =
      request.scale() == pb::HistogramRequest::AUTOMATIC
          ? any && share_of(all.longest.length(), std::max<Time>(all.shortest, 1)) > kWidestLinearRange
          : request.scale() == pb::HistogramRequest::LOGARITHMIC;
  Histogram histogram;
  if (any) {
    plan.edges = bin_edges(all.shortest, all.longest.length(),
                           request.bins() == 0 ? kUsualDurationBins : request.bins(), logarithmic);
    histogram = kHistogram.run(query, plan, tracks, "sorting calls");
  }

  TableWriter record(query, tables::histogram::kRecord);
  record.row(all.calls, all.total, only_if(any, all.shortest),
             only_if(any, all.total / std::max<Time>(static_cast<Time>(all.calls), 1)),
             only_if(any, all.longest.length()), logarithmic);
  record.finish();
  write_duration_bins(query, all, plan.edges, histogram);
}

}  // namespace rankscope
