#include "client/lib/json_records.h"
#include "client/lib/wire.h"
#include "client/output/json_cell.h"
#include "client/output/printer.h"
#include "common/json_writer.h"

namespace rankscope::client {
namespace {

/// Attributes travel as JSON text, and are embedded if they are sound.
bool embeds_as_json(const ColumnView& column, const std::string& text) {
  return column.name() == "attributes" && is_json_object(text);
}

JsonWriter& write_value(JsonWriter& json, const ColumnView& column, std::size_t place) {
  if (column.is_real(place)) return json.number(column.real(place));
  if (column.kind(place) == pb::Column::BOOLEAN) return json.boolean(column.integer(place) != 0);
  if (column.kind(place) != pb::Column::TEXT) return json.number(column.integer(place));
  const std::string& text = column.text(place);
  return embeds_as_json(column, text) ? json.embed(text) : json.text(text);
}

}  // namespace

JsonWriter& write_json_cell(JsonWriter& json, const ColumnView& column, std::size_t row) {
  if (column.is_null(row)) return json.null();
  if (column.is_list()) json.begin_array();
  for (auto place = column.begin(row); place < column.end(row); ++place) write_value(json, column, place);
  return column.is_list() ? json.end_array() : json;
}

namespace {

class JsonPrinter : public Printer {
 public:
  explicit JsonPrinter(Output& out) : out_(out) {}

 private:
  enum class Document { unknown, array, object };

  void begin_table(const TableView& batch) override {
    is_list_ = !batch.is_single();
    is_inline_ = batch.is_single() && batch.name().empty();
    has_rows_ = false;

    const bool is_bare = is_list_ && batch.name().empty();
    if (document_ == Document::array || (is_bare && document_ == Document::object)) {
      fail_protocol("an unnamed table does not come alone");
    }
    if (document_ == Document::unknown && !is_bare) json_.begin_object();
    document_ = is_bare ? Document::array : Document::object;
    if (!batch.name().empty()) json_.key(batch.name());
    if (is_list_) json_.begin_array();
  }

  void add_rows(const TableView& batch, std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) {
      if (!is_inline_) json_.begin_object();
      for (const ColumnView& column : batch.columns()) write_json_cell(json_.key(column.name()), column, row);
      if (!is_inline_) json_.end_object();
      out_.write(json_.take());
      has_rows_ = true;
    }
  }

  void end_table() override {
    if (is_list_) {
      json_.end_array();
    } else if (!has_rows_ && !is_inline_) {
      json_.null();
    }
  }

  void end_answer() override {
    if (document_ == Document::unknown) json_.begin_array().end_array();
    if (document_ == Document::object) json_.end_object();
    out_.write(json_.take());
    out_.write("\n");
  }

  Output& out_;
  Document document_ = Document::unknown;
  bool is_list_ = false;
  bool is_inline_ = false;  // Its columns are members of the document itself.
  bool has_rows_ = false;
  JsonWriter json_;
};

}  // namespace

std::unique_ptr<Printer> make_json_printer(Output& out) { return std::make_unique<JsonPrinter>(out); }

}  // namespace rankscope::client
