#include "client/cli/regression.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "common/time.h"

namespace rankscope::client {
namespace {

bool is_one_of(std::string_view kind, std::initializer_list<std::string_view> kinds) {
  return std::ranges::find(kinds, kind) != kinds.end();
}

/// Whether a warning says that events of a run were lost. Some do only beside the `other` run.
bool tells_of_loss(const pb::Warning& found, const pb::Info& run, const pb::Info& other) {
  const std::string& kind = found.kind();
  // A rank's file that is cut before its first event passes for a stray file, or one without events.
  if (is_one_of(kind, {"skipped_file", "no_events", "missing_ranks", "lone_rank"}))
    return run.processes() < other.processes();
  if (found.severity() == pb::Warning::LOSS) return true;
  // A file that is cut between two records leaves only open calls. But some tracers always do.
  return is_one_of(kind, {"unclosed_slot", "unclosed_state", "unended_state"}) &&
         run.end_ns() - run.begin_ns() < other.end_ns() - other.begin_ns() &&
         std::ranges::none_of(other.warnings(),
                              [&](const pb::Warning& warning) { return warning.kind() == kind; });
}

void require_whole(std::string_view side, const pb::Info& run, const pb::Info& other) {
  for (const pb::Warning& warning : run.warnings()) {
    if (tells_of_loss(warning, run, other))
      fail(ErrorCode::corrupt, "--fail-above cannot judge, since a part of the {} is missing: {}", side,
           warning.message());
  }
}

}  // namespace

double parse_growth(std::string_view text) {
  const std::string word(text);
  char* end = nullptr;
  const double percent = std::strtod(word.c_str(), &end);
  if (end == word.c_str() || std::string_view(end) != "%" || !std::isfinite(percent) || percent < 0)
    fail(ErrorCode::bad_request, "'{}' is no percentage; write it as in 5%", text);
  return percent / 100;
}

void RegressionFinder::add(const pb::Table& table) {
  if (table.single()) return add_summary(TableOf<tables::compare::kRecord>(table));
  const TableOf<tables::compare::kFunctions> batch(table);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    has_functions_ = true;
    const std::string& name = batch["function"].text(row);
    if (by_function_) {
      note(name, batch["inclusive_change_ns"].integer(row), batch["base_inclusive_ns"].integer(row), "");
    } else if (!is_shorter_ && batch["category"].text(row) != "annotation") {
      note(name, batch["change_ns"].integer(row), base_active_, " of the base's whole time");
    }
  }
}

void RegressionFinder::require_evidence(const pb::Info& base, const pb::Info& now) const {
  require_whole("new run", now, base);
  require_whole("base", base, now);
  if (base_active_ > 0 && new_active_ > 0) return;
  fail(ErrorCode::not_found,
       "--fail-above has nothing to judge, since the {} spends no time in this window and selection",
       new_active_ > 0 ? "base" : "new run");
}

void RegressionFinder::add_summary(const TableOf<tables::compare::kRecord>& summary) {
  const Time elapsed = summary["base_elapsed_ns"].integer(0);
  const Time change = summary["new_elapsed_ns"].integer(0) - elapsed;
  is_shorter_ = change < 0;
  base_active_ = summary["base_active_ns"].integer(0);
  new_active_ = summary["new_active_ns"].integer(0);
  if (!by_function_) note("the run", change, elapsed, "");
}

void RegressionFinder::note(std::string_view what, Time change, Time whole, std::string_view of_what) {
  if (change <= 0) return;
  const double growth = whole > 0 ? static_cast<double>(change) / static_cast<double>(whole) : HUGE_VAL;
  if (growth <= growth_) return;
  growth_ = growth;
  sentence_ = fmt::format("{} takes {} longer ({})", printable(what), readable_duration(change),
                          whole > 0 ? fmt::format("{:.1f} %{}", 100 * growth, of_what) : "the base lacks it");
}

std::optional<std::string> RegressionFinder::above(double limit) const {
  if (growth_ <= limit) return std::nullopt;
  return fmt::format("{}, and --fail-above allows {:g} %", sentence_, 100 * limit);
}

}  // namespace rankscope::client
