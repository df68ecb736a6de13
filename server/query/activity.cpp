// The summary strip, which is made of the cells of a frame.
#include <array>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/columns.h"
#include "server/query/fold.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"
#include "server/store/track_rows.h"

namespace rankscope {
namespace {

constexpr std::size_t kActivityTracks = 2048;

/// For each column and category, the sevenths of cells that it has.
struct Activity {
  std::vector<std::array<std::uint32_t, kCategoryCount>> columns;

  void merge(Activity&& more) {
    columns.resize(std::max(columns.size(), more.columns.size()));
    for (std::size_t i = 0; i < more.columns.size(); ++i) {
      for (int category = 0; category < kCategoryCount; ++category)
        columns[i][category] += more.columns[i][category];
    }
  }
  auto fields() { return std::tie(columns); }
};

void add_activity(const Trace& trace, const CellRange& range, std::span<const Item> tracks, Activity& sum,
                  Worker& worker) {
  Row row(CellPlanes::needed_for(trace.tree()), range.count);
  sum.columns.resize(range.count);
  for (const Item track : tracks) {
    worker.check();
    row.clear();
    thread_scratch<RowPainter>(trace, trace).paint(track.id, range, row);
    const CellPlanes& cells = row.planes();
    for (std::uint32_t i = 0; i < range.count; ++i) {
      const Cell cell = cells[i];
      if (cell.context >= trace.tree().size()) inconsistent_store();
      const unsigned active = kFullShare - (cell.shares >> kIdleShareShift & kFullShare);
      const unsigned waiting = std::min(cell.shares & kFullShare, active);
      const Category shown = trace.tree().category(cell.context);
      sum.columns[i][static_cast<int>(is_waiting(shown) ? shown : Category::communication)] += waiting;
      sum.columns[i][static_cast<int>(is_waiting(shown) ? Category::compute : shown)] += active - waiting;
    }
  }
}

const Fold<CellRange, Activity> kActivity("activity", add_activity);

}  // namespace

void answer(Query& query, const pb::ActivityRequest& request) {
  const CellRange range =
      cells_for(bounded_window_of(request.window(), query.trace().manifest().span), request.columns());
  const std::vector<TrackId> selected = selected_tracks(query, request.selection());
  const std::size_t count = std::min(selected.size(), kActivityTracks);
  std::vector<TrackId> sample;
  // Steps of the golden ratio, unlike equal ones, cannot fall in with the threads of a process.
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * selected.size() / count;
    const std::size_t stretch = (i + 1) * selected.size() / count - first;
    sample.push_back(
        selected[first + (std::uint64_t{static_cast<std::uint32_t>(i * 0x9e3779b9)} * stretch >> 32)]);
  }
  Activity activity = kActivity.run(query, range, std::move(sample));
  activity.columns.resize(range.count);

  static_assert(tables::kActivity.columns().size() == 3 + kCategoryCount);
  TableWriter table(query, tables::kActivity);
  table.cells(range.first << range.level, Time{1} << range.level, count);
  for (int category = 0; category < kCategoryCount; ++category) {
    std::vector<double> shares;
    shares.reserve(activity.columns.size());
    for (const auto& column : activity.columns)
      shares.push_back(column[category] / static_cast<double>(kFullShare * std::max<std::size_t>(count, 1)));
    table.cells(shares);
  }
  table.end_row();
  table.finish();
}

}  // namespace rankscope
