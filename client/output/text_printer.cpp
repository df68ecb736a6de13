#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "client/lib/names.h"
#include "client/output/printer.h"
#include "client/output/readable.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// Widths are chosen from this many rows, or bytes; later rows are printed as they come.
constexpr std::size_t kRowsToMeasure = 2000;
constexpr std::size_t kBytesToMeasure = 4 << 20;
constexpr std::size_t kColumnGap = 2;
constexpr std::size_t kNarrowestText = 12;
/// Where nothing is shortened, one long name should not push all other rows apart.
constexpr std::size_t kWidestPadding = 60;

struct TextColumn {
  std::size_t source = 0;  // Its place in a batch.
  std::string heading;
  bool is_text = false;
  bool is_prose = false;  // Wraps rather than being shortened.
  bool is_used = false;   // Not all null.
  std::size_t width = 0;
};

/// Those that are often long. They go last, where they need no padding.
bool goes_last(const TextColumn& column) { return column.heading == "function" || column.is_prose; }

/// Keeps an indentation, which shows depth, to at most half of the width.
std::string fit_cell(const std::string& cell, std::size_t width) {
  if (display_width(cell) <= width) return cell;
  const std::size_t spaces = std::min(cell.find_first_not_of(' '), cell.size());
  const std::size_t indent = std::min(spaces, width / 2);
  return std::string(indent, ' ') + shorten(std::string_view(cell).substr(spaces), width - indent);
}

class TextPrinter : public Printer {
 public:
  TextPrinter(Output& out, unsigned width) : out_(out), width_(width) {}

 private:
  using Line = std::vector<std::string>;

  void begin_table(const TableView& batch) override {
    title_ = printable(batch.name());
    is_record_ = batch.is_single();
    laid_out_ = false;
    times_ = {};
    columns_.clear();
    for (std::size_t i = 0; i < batch.columns().size(); ++i) {
      const ColumnView& column = batch.columns()[i];
      if (column.is_detail()) continue;
      const std::string& name = column.name();
      columns_.push_back({i, readable_heading(column), column.kind() == pb::Column::TEXT || column.is_list(),
                          name == "stack" || name == "message" || name == "text" || name == "attributes"});
    }
    if (!is_record_)
      std::ranges::stable_sort(columns_, {}, [](auto& c) { return goes_last(c) + c.is_prose; });
  }

  void add_rows(const TableView& batch, std::size_t rows) override {
    if (pending_.empty() && !laid_out_) choose_time_style(batch, rows);
    for (std::size_t row = 0; row < rows; ++row) {
      Line line = to_line(batch, row);
      if (laid_out_) {
        print_line(line);
        continue;
      }
      for (const std::string& cell : line) pending_bytes_ += cell.size() + sizeof(std::string);
      pending_.push_back(std::move(line));
      if (is_record_ || (pending_.size() < kRowsToMeasure && pending_bytes_ < kBytesToMeasure)) continue;
      for (TextColumn& column : columns_) column.is_used = true;  // Rows to come may fill any.
      print_pending();
    }
  }

  void end_table() override {
    if (!laid_out_) print_pending();
  }

  void choose_time_style(const TableView& batch, std::size_t rows) {
    for (const TextColumn& shown : columns_) {
      const ColumnView& column = batch.columns()[shown.source];
      if (column.kind() != pb::Column::TIME || column.is_list()) continue;
      for (std::size_t row = 0; row < rows; ++row) {
        if (!column.is_null(row)) times_.include(column.integer(row));
      }
    }
  }

  Line to_line(const TableView& batch, std::size_t row) {
    const ColumnView* depth = batch.find("depth");
    Line line;
    for (TextColumn& shown : columns_) {
      const ColumnView& column = batch.columns()[shown.source];
      shown.is_used |= !column.is_null(row);
      const bool nests =
          depth != nullptr && depth->kind(row) == pb::Column::INTEGER && column.name() == "function";
      const std::int64_t indent = nests ? std::clamp<std::int64_t>(depth->integer(row), 0, 200) : 0;
      line.push_back(std::string(indent, ' ') + readable_cell(column, row, times_));
    }
    return line;
  }

  void print_pending() {
    laid_out_ = true;
    if (pending_.empty() && (columns_.empty() || !title_.empty() || is_record_)) return;
    if (std::exchange(has_tables_, true)) out_.write("\n");
    if (!title_.empty()) out_.write(title_ + ":\n");
    if (is_record_) {
      print_record(pending_[0]);
    } else {
      Line headings;
      for (const TextColumn& column : columns_) headings.push_back(column.heading);
      lay_out();
      print_line(headings);
      for (const Line& line : pending_) print_line(line);
    }
    pending_.clear();
    pending_bytes_ = 0;
  }

  void print_record(const Line& line) {
    std::size_t widest = 0;
    for (const TextColumn& column : columns_) widest = std::max(widest, column.heading.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!columns_[i].is_used) continue;
      out_.write(fmt::format("{:<{}}{}\n", columns_[i].heading, widest + kColumnGap, line[i]));
    }
  }

  void lay_out() {
    std::size_t total = 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      TextColumn& column = columns_[i];
      column.is_used |= pending_.empty();
      if (!column.is_used) continue;
      column.width = display_width(column.heading);
      for (const Line& line : pending_) column.width = std::max(column.width, display_width(line[i]));
      if (column.is_prose) column.width = std::min(column.width, kWidestPadding / 2);
      if (column.is_text)
        column.width = std::min<std::size_t>(column.width, width_ > 0 ? width_ : kWidestPadding);
      total += column.width + (total > 0 ? kColumnGap : 0);
    }
    for (; width_ > 0 && total > width_; --total) {
      auto& widest = *std::ranges::max_element(columns_, {}, [](auto& c) { return c.is_text ? c.width : 0; });
      if (!widest.is_text || widest.width <= kNarrowestText) break;
      --widest.width;
    }
  }

  void print_line(const Line& line) {
    std::string text;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const TextColumn& column = columns_[i];
      if (!column.is_used) continue;
      const bool fits = width_ > 0 && column.is_text && !column.is_prose;
      const std::string cell = fits ? fit_cell(line[i], column.width) : line[i];
      const std::size_t padding = column.width - std::min(column.width, display_width(cell));
      text.append(column.is_text ? 0 : padding, ' ').append(cell);
      text.append((column.is_text ? padding : 0) + kColumnGap, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    out_.write(text + '\n');
  }

  Output& out_;
  unsigned width_;
  bool has_tables_ = false;

  std::string title_;
  bool is_record_ = false;
  bool laid_out_ = false;
  TimeStyle times_;
  std::vector<TextColumn> columns_;
  std::vector<Line> pending_;
  std::size_t pending_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Printer> make_text_printer(Output& out, unsigned width) {
  return std::make_unique<TextPrinter>(out, width);
}

}  // namespace rankscope::client
