#include <utility>

#include "client/lib/json_records.h"
#include "client/lib/wire.h"
#include "client/output/printer.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// Attributes travel as JSON text, and are embedded if they are sound.
bool embeds_as_json(const ColumnView& column, const std::string& text) {
  return column.name() == "attributes" && is_json_object(text);
}

void append_json_value(std::string& json, const ColumnView& column, std::size_t place) {
  if (column.kind() != pb::Column::TEXT) {
    if (!column.append_plain(json, place)) json += "null";
  } else if (embeds_as_json(column, column.text(place))) {
    json += printable_json(column.text(place));
  } else {
    append_json_string(json, column.text(place));
  }
}

void append_json_cell(std::string& json, const ColumnView& column, std::size_t row) {
  if (column.is_null(row)) {
    json += "null";
    return;
  }
  if (column.is_list()) json += '[';
  for (auto place = column.begin(row); place < column.end(row); ++place) {
    if (place > column.begin(row)) json += ',';
    append_json_value(json, column, place);
  }
  if (column.is_list()) json += ']';
}

std::string json_key(std::string_view name) {
  std::string key;
  append_json_string(key, name);
  return key + ':';
}

class JsonPrinter : public Printer {
 public:
  explicit JsonPrinter(Output& out) : out_(out) {}

 private:
  enum class Document { unknown, array, object };

  void begin_table(const TableView& batch) override {
    is_list_ = !batch.is_single();
    is_inline_ = batch.is_single() && batch.name().empty();
    has_rows_ = false;
    keys_.clear();
    for (const ColumnView& column : batch.columns()) keys_.push_back(json_key(column.name()));

    const bool is_bare = is_list_ && batch.name().empty();
    if (document_ == Document::array || (is_bare && document_ == Document::object)) {
      fail_protocol("an unnamed table does not come alone");
    }
    if (document_ == Document::unknown && !is_bare) out_.write("{");
    document_ = is_bare ? Document::array : Document::object;
    if (!batch.name().empty()) out_.write(member_separator() + json_key(batch.name()));
    if (is_list_) out_.write("[");
  }

  void add_rows(const TableView& batch, std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) {
      record_ = is_inline_ ? member_separator() : has_rows_ ? ",{" : "{";
      for (std::size_t i = 0; i < keys_.size(); ++i) {
        if (i > 0) record_ += ',';
        record_ += keys_[i];
        append_json_cell(record_, batch.columns()[i], row);
      }
      if (!is_inline_) record_ += '}';
      out_.write(record_);
      has_rows_ = true;
    }
  }

  void end_table() override { out_.write(is_list_ ? "]" : has_rows_ || is_inline_ ? "" : "null"); }

  void end_answer() override {
    out_.write(document_ == Document::object ? "}\n" : document_ == Document::array ? "\n" : "[]\n");
  }

  std::string member_separator() { return std::exchange(has_members_, true) ? "," : ""; }

  Output& out_;
  Document document_ = Document::unknown;
  bool has_members_ = false;
  bool is_list_ = false;
  bool is_inline_ = false;  // Its columns are members of the document itself.
  bool has_rows_ = false;
  std::vector<std::string> keys_;
  std::string record_;
};

}  // namespace

std::unique_ptr<Printer> make_json_printer(Output& out) { return std::make_unique<JsonPrinter>(out); }

}  // namespace rankscope::client
