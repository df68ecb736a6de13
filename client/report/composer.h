#pragma once

#include <functional>
#include <initializer_list>

#include "client/output/readable.h"
#include "client/picture/canvas.h"
#include "client/report/document.h"
#include "client/report/report.h"

namespace rankscope::client {

/// The tables of one command.
class Answer {
 public:
  explicit Answer(std::vector<pb::Table> batches) : batches_(std::move(batches)) {}

  /// The unnamed single record.
  template <const TableSpec& kTable>
  TableOf<kTable> record() const {
    return TableOf<kTable>(record_batch());
  }

  /// A row of a table, which is valid as long as its answer.
  template <const TableSpec& kTable>
  struct Row {
    std::shared_ptr<const TableOf<kTable>> batch;
    std::size_t place = 0;

    bool has(ColumnName<kTable> column) const { return !(*batch)[column].is_null(place); }
    std::int64_t integer(ColumnName<kTable> column) const { return (*batch)[column].integer(place); }
    double real(ColumnName<kTable> column) const { return (*batch)[column].real(place); }
    const std::string& text(ColumnName<kTable> column) const { return (*batch)[column].text(place); }
  };

  template <const TableSpec& kTable>
  std::vector<Row<kTable>> rows() const {
    std::vector<Row<kTable>> found;
    for (const pb::Table& batch : batches_) {
      if (!is_batch_of(kTable, batch)) continue;
      const auto view = std::make_shared<const TableOf<kTable>>(batch);
      for (std::size_t place = 0; place < view->rows(); ++place) found.push_back({view, place});
    }
    return found;
  }

 private:
  const pb::Table& record_batch() const;

  std::vector<pb::Table> batches_;
};

/// One cell for each of `columns`, in readable units.
Grid::Line line_of(const std::vector<const ColumnView*>& columns, std::size_t row);
Grid::Heading heading_of(const ColumnView& column);

/// These columns of the rows, without those that are null throughout.
template <const TableSpec& kTable>
Grid grid_of(const std::vector<Answer::Row<kTable>>& rows,
             std::type_identity_t<std::initializer_list<ColumnName<kTable>>> columns) {
  std::vector<ColumnName<kTable>> shown(columns);
  std::erase_if(shown, [&](auto column) {
    return std::none_of(rows.begin(), rows.end(), [&](const auto& row) { return row.has(column); });
  });
  Grid grid;
  for (const auto column : shown) grid.headings.push_back(heading_of((*rows.front().batch)[column]));
  for (const auto& row : rows) {
    std::vector<const ColumnView*> views;
    views.reserve(shown.size());
    for (const auto column : shown) views.push_back(&(*row.batch)[column]);
    grid.lines.push_back(line_of(views, row.place));
  }
  return grid;
}

/// Gives each line a meter for its value, of which the greatest in size fills it.
void add_meters(Grid& grid, const std::vector<std::pair<std::int64_t, Color>>& values);

/// "1 process", "1,024 processes"
std::string counted(std::int64_t count, std::string_view noun);
std::string percent(double share);

/// What a command must name to open the trace.
Words paths_of(const pb::Info& info);

Words operator+(Words words, const Words& more);

struct Figure {
  std::string title;
  std::size_t most_bytes = 0;
  std::uint32_t height = 0;  // In units, of which it is 1,000 wide. 0: as its content needs.
};

/// The height of a figure that gives each of its rows a line of text, as far as half a sheet allows.
std::uint32_t height_for_rows(std::size_t rows);

/// Writes a report's parts, and remembers the commands that gave them.
class Composer {
 public:
  Composer(const ReportSubject& subject, Document& document);

  const ReportSubject& subject() const { return subject_; }
  Document& document() { return document_; }

  /// `command` with the report's window and selection.
  Words scoped(const Words& command) const { return command + subject_.window + subject_.selection; }
  /// A `render` command that draws no arrows if the trace has flows, such as launches: they cover the calls.
  Words without_flows(const Words& render) const;
  Answer ask(const Words& command) const { return Answer(subject_.ask(command)); }
  /// Adds the picture of `command`, and returns the words that save it as `file`.
  Words draw(const Words& command, const std::string& file, const Figure& figure);
  /// Adds the sharpest picture that `paint` makes within the figure's bytes.
  void add_picture(const Figure& figure, const std::function<std::string(const Page&)>& paint);
  /// Ends a part with the commands that give it. Empty ones are left out.
  void name_commands(const std::vector<Words>& commands);
  /// If the commands do not spell the source out, says how to make them run.
  void explain_source();

 private:
  const ReportSubject& subject_;
  Document& document_;
  std::string files_;  // The trace's, as shell words.
  std::string reading_options_;
};

}  // namespace rankscope::client
