#include "client/cli/fit_answer.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/lib/markup.h"
#include "common/text.h"
#include "common/time.h"

namespace rankscope::client {
namespace {

std::string text_or_empty(const ColumnView& column, std::size_t row) {
  return column.is_null(row) ? "" : column.text(row);
}

std::string xml_text(std::string_view text) { return escape_markup(printable(text)); }

/// A comment cannot hold two hyphens in a row.
std::string xml_comment(std::string text) {
  for (std::size_t at = 0; (at = text.find("--", at)) != std::string::npos;) text.erase(at, 1);
  return fmt::format("<!-- {} -->", printable(text));
}

std::string describe_fit(const TableOf<tables::fit::kFits>& fits, std::size_t row) {
  const std::string note = text_or_empty(fits["note"], row);
  if (fits["value"].is_null(row) || fits["max_error"].is_null(row))
    return (fits["value"].is_null(row) ? "no fit: " : "not judged: ") + note;
  return fmt::format(
      "{} calls, {} sizes, {} of them outliers; error {:.2f} % (median), at most {:.2f} % and {}{}",
      fits["calls"].integer(row), fits["sizes"].integer(row), fits["outliers"].integer(row),
      100 * fits["median_error"].real(row), 100 * fits["max_error"].real(row),
      readable_duration(fits["max_error_ns"].integer(row)), note.empty() ? "" : "; " + note);
}

}  // namespace

void FitAnswer::add(const pb::Table& table) {
  const auto series_of = [&](const auto& batch, std::size_t row) -> FitSeries& {
    return fits_[places_.at({text_or_empty(batch["host"], row), batch["option"].text(row)})].series;
  };
  const auto number = [](const ColumnView& column, std::size_t row) {
    return static_cast<double>(column.integer(row));
  };
  for_each_row<tables::fit::kFits>(table, [&](const auto& fits, std::size_t row) { add_fit(fits, row); });
  for_each_row<tables::fit::kPoints>(table, [&](const auto& points, std::size_t row) {
    series_of(points, row)
        .points.push_back({number(points["bytes"], row), number(points["low_ns"], row),
                           number(points["median_ns"], row), number(points["high_ns"], row)});
  });
  for_each_row<tables::fit::kPieces>(table, [&](const auto& pieces, std::size_t row) {
    series_of(pieces, row)
        .pieces.push_back({number(pieces["boundary"], row), pieces["seconds"].real(row) * 1e9,
                           pieces["seconds_per_byte"].real(row) * 1e9});
  });
}

void FitAnswer::add_fit(const TableOf<tables::fit::kFits>& batch, std::size_t row) {
  const std::string host = text_or_empty(batch["host"], row);
  places_[{host, batch["option"].text(row)}] = fits_.size();
  fits_.push_back({batch["option"].text(row),
                   text_or_empty(batch["value"], row),
                   describe_fit(batch, row),
                   batch["calls"].integer(row) > 0,
                   {host}});
}

bool FitAnswer::has_evidence() const {
  return std::ranges::any_of(fits_, [](const Fit& fit) { return fit.has_calls && !fit.value.empty(); });
}

std::string FitAnswer::for_simgrid() const {
  std::string text;
  for (auto fit = fits_.begin(); fit != fits_.end(); ++fit) {
    const std::string& host = fit->series.host;
    if (host.empty()) {
      text += printable(fmt::format("# {}: {}", fit->option, fit->remark)) + "\n";
      if (!fit->value.empty())
        text += printable(fmt::format("--cfg='{}:{}'", fit->option, fit->value)) + "\n";
      continue;
    }
    if (fit == fits_.begin() || fit[-1].series.host != host)
      text += fmt::format("<host id=\"{}\">\n", xml_text(host));
    text += fmt::format("  {}\n", xml_comment(fit->option + ": " + fit->remark));
    if (!fit->value.empty())
      text += fmt::format("  <prop id=\"{}\" value=\"{}\"/>\n", xml_text(fit->option), xml_text(fit->value));
    if (fit + 1 == fits_.end() || fit[1].series.host != host) text += "</host>\n";
  }
  return text;
}

std::vector<FitPanel> FitAnswer::panels() const {
  std::vector<FitPanel> panels;
  for (const Fit& fit : fits_) {
    auto panel = std::ranges::find(panels, fit.option, &FitPanel::title);
    if (panel == panels.end()) panel = panels.insert(panel, {fit.option});
    panel->series.push_back(fit.series);
  }
  return panels;
}

}  // namespace rankscope::client
