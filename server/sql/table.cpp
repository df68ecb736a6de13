#include "server/sql/table.h"

#include <algorithm>

#include "common/intervals.h"

namespace rankscope::sql {

Interval Table::window_for(const Conditions& conditions, const Scope& scope) const {
  Bounds times;
  for (const Index& index : shape_.indexes) {
    if (index.kind != Index::Kind::time) continue;
    const Bounds& bounds = conditions.bounds[index.column];
    times = {std::max(times.low, bounds.low), std::min(times.high, bounds.high)};
  }
  return narrowed(scope.window(), times);
}

Tables make_tables(const TableContext& context) {
  Tables all;
  for (const auto make :
       {slots_table, tracks_table, processes_table, functions_table, messages_table, collectives_table,
        members_table, launches_table, counters_table, counter_values_table, markers_table})
    all.push_back(make(context));
  return all;
}

std::string_view type_name(ColumnKind kind) {
  if (kind == ColumnKind::text) return "TEXT";
  return kind == ColumnKind::real || kind == ColumnKind::share ? "REAL" : "INTEGER";
}

double share_before(Time time, Interval window, Interval whole) {
  const Interval span = overlap_of(window, whole);
  if (span.length() <= 0) return 0;
  return std::clamp(static_cast<double>(time - span.begin) / static_cast<double>(span.length()), 0.0, 1.0);
}

}  // namespace rankscope::sql
