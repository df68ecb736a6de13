#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "client/output/json_cell.h"
#include "client/output/printer.h"

namespace rankscope::client {
namespace {

/// How a column's values travel. What has no fixed size, or is rare, stays JSON.
std::string_view chunk_type(const pb::Column& column, const ColumnView& view) {
  if (view.is_list() || !column.kinds().empty() || view.name() == "attributes") return "json";
  if (view.kind() == pb::Column::BOOLEAN) return "boolean";
  if (view.kind() == pb::Column::TEXT) return "text";
  return view.is_real() ? "real" : "integer";
}

class ChunkPrinter : public Printer {
 public:
  ChunkPrinter(Output& out, std::function<void()> on_chunk) : out_(out), on_chunk_(std::move(on_chunk)) {}

 private:
  /// A chunk without rows comes first, so that an empty table has its columns.
  void begin_table(const TableView& batch) override { add_rows(batch, 0); }

  void add_rows(const TableView& batch, std::size_t rows) override {
    values_.clear();
    json_.begin_object().key("table").text(batch.name()).key("single").boolean(batch.is_single());
    json_.key("rows").number(rows).key("columns").begin_array();
    for (int place = 0; place < batch.table().columns_size(); ++place)
      add_column(batch.table().columns(place), batch.columns()[place], rows);
    out_.write(fmt::format("+{}\n{}", json_.end_array().end_object().take(), values_));
    on_chunk_();
  }

  void end_answer() override { out_.write("null\n"); }

  void add_column(const pb::Column& column, const ColumnView& view, std::size_t rows) {
    const std::string_view type = chunk_type(column, view);
    json_.begin_object().key("name").text(view.name()).key("type").text(type);
    if (type == "json") {
      json_.key("values").begin_array();
      for (std::size_t row = 0; row < rows; ++row) write_json_cell(json_, view, row);
      json_.end_array().end_object();
      return;
    }
    json_.key("nulls").begin_array();
    for (std::size_t row = 0; row < rows; ++row) {
      if (view.is_null(row) || (view.is_real() && !std::isfinite(view.real(row)))) json_.number(row);
    }
    json_.end_array();
    if (type == "text") {
      json_.key("texts").begin_array();
      if (rows > 0)
        std::for_each(column.texts().begin(), column.texts().end(), [&](auto& text) { json_.text(text); });
      json_.end_array();
    }
    json_.end_object();
    static_assert(sizeof(double) == sizeof(std::int64_t));
    const void* values =
        view.is_real() ? static_cast<const void*>(column.reals().data()) : column.integers().data();
    if (rows > 0) values_.append(static_cast<const char*>(values), rows * sizeof(std::int64_t));
  }

  Output& out_;
  std::function<void()> on_chunk_;
  JsonWriter json_;
  std::string values_;
};

}  // namespace

std::unique_ptr<Printer> make_chunk_printer(Output& out, std::function<void()> on_chunk) {
  return std::make_unique<ChunkPrinter>(out, std::move(on_chunk));
}

}  // namespace rankscope::client
