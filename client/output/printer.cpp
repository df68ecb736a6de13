#include "client/output/printer.h"

#include <algorithm>

#include "client/lib/wire.h"

namespace rankscope::client {

void Printer::add(const pb::Table& batch) {
  const TableView view(batch);
  if (table_name_ != view.name()) {
    if (table_name_) end_table();
    table_name_ = view.name();
    columns_ = view.columns().size();
    rows_printed_ = 0;
    begin_table(view);
  }
  if (view.rows() == 0) return;
  if (view.columns().size() != columns_ || (view.is_single() && rows_printed_ > 0)) {
    fail_protocol("the batches of a table do not fit together");
  }
  std::uint64_t rows = view.rows();
  if (limit_ && !view.is_single()) rows = std::min(rows, *limit_ - rows_printed_);
  left_rows_out_ |= rows < view.rows();
  rows_printed_ += rows;
  add_rows(view, rows);
}

void Printer::finish() {
  if (table_name_) end_table();
  end_answer();
}

std::unique_ptr<Printer> make_printer(Format format, Output& out) {
  if (format == Format::json) return make_json_printer(out);
  if (format == Format::csv) return make_csv_printer(out);
  return make_text_printer(out, out.terminal_width());
}

}  // namespace rankscope::client
