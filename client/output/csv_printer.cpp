#include <utility>

#include "client/output/printer.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && first == text.find_first_of("=+-@\t\r");
}

class CsvPrinter : public Printer {
 public:
  explicit CsvPrinter(Output& out) : out_(out), on_terminal_(out.terminal_width() > 0) {}

 private:
  void begin_table(const TableView& batch) override {
    if (batch.columns().empty()) return;
    line_ = std::exchange(has_tables_, true) ? "\n" : "";
    for (const ColumnView& column : batch.columns()) {
      append_text(column.name());
      line_ += ',';
    }
    end_line();
  }

  void add_rows(const TableView& batch, std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) {
      for (const ColumnView& column : batch.columns()) {
        if (!column.is_null(row)) append_cell(column, row);
        line_ += ',';
      }
      end_line();
    }
  }

  void append_cell(const ColumnView& column, std::size_t row) {
    const bool is_text = (column.is_list() ? column.kind() : column.kind(row)) == pb::Column::TEXT;
    std::string cell;
    for (auto place = column.begin(row); place < column.end(row); ++place) {
      if (place > column.begin(row)) cell += ';';
      if (is_text) {
        // Where the semicolon is the separator, a spreadsheet makes a cell of each element.
        if (looks_like_formula(column.text(place))) cell += '\'';
        cell += column.text(place);
      } else {
        column.append_plain(cell, place);
      }
    }
    if (is_text) return append_text(cell);
    line_ += cell;
  }

  void append_text(std::string_view raw) {
    const std::string text = on_terminal_ ? printable(raw) : to_utf8(raw);
    const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string::npos;
    if (quoted) line_ += '"';
    if (looks_like_formula(text)) line_ += '\'';
    for (const char c : text) line_.append(c == '"' ? 2 : 1, c);
    if (quoted) line_ += '"';
  }

  void end_line() {
    line_.back() = '\n';
    out_.write(line_);
    line_.clear();
  }

  Output& out_;
  bool on_terminal_;
  bool has_tables_ = false;
  std::string line_;
};

}  // namespace

std::unique_ptr<Printer> make_csv_printer(Output& out) { return std::make_unique<CsvPrinter>(out); }

}  // namespace rankscope::client
