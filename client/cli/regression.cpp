#include "client/cli/regression.h"

#include <cmath>

#include "common/error.h"
#include "common/text.h"
#include "common/time.h"

namespace rankscope::client {

double parse_growth(std::string_view text) {
  const std::string word(text);
  char* end = nullptr;
  const double percent = std::strtod(word.c_str(), &end);
  if (end == word.c_str() || std::string_view(end) != "%" || !std::isfinite(percent) || percent < 0)
    fail(ErrorCode::bad_request, "'{}' is no percentage; write it as in 5%", text);
  return percent / 100;
}

void RegressionFinder::add(const TableView& batch) {
  if (batch.is_single()) return add_summary(batch);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    has_functions_ = true;
    const std::string& name = batch["function"].text(row);
    if (by_function_) {
      note(name, batch["inclusive_change_ns"].integer(row), batch["base_inclusive_ns"].integer(row), "");
    } else if (!is_shorter_) {
      note(name, batch["change_ns"].integer(row), base_active_, " of the base's whole time");
    }
  }
}

void RegressionFinder::add_summary(const TableView& summary) {
  const Time elapsed = summary["base_elapsed_ns"].integer(0);
  const Time change = summary["new_elapsed_ns"].integer(0) - elapsed;
  is_shorter_ = change < 0;
  base_active_ = summary["base_active_ns"].integer(0);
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
