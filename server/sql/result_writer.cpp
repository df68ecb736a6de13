#include "server/sql/result_writer.h"

#include <algorithm>

#include "common/text.h"
#include "proto/rankscope.pb.h"

namespace rankscope::sql {
namespace {

constexpr std::size_t kValuesInBatch = 1 << 16;
constexpr std::size_t kTextBytesInBatch = 256 << 10;

ColumnKind kind_by_name(std::string_view name, const Tables& known) {
  for (const auto& table : known) {
    for (const ColumnSpec& column : table->shape().spec.columns()) {
      // To SQL a truth is a number, which a statement may have added up.
      if (column.name == name && column.kind != ColumnKind::boolean) return column.kind;
    }
  }
  if (name.ends_with("_ns")) return ColumnKind::duration;
  return name.ends_with("_bytes") ? ColumnKind::bytes : ColumnKind::integer;
}

}  // namespace

ResultWriter::ResultWriter(Query& query, const std::vector<std::string>& names, const Tables& tables)
    : query_(query) {
  for (const std::string& name : names) {
    const ColumnKind kind = kind_by_name(name, tables);
    columns_.push_back({name, kind, type_name(kind) == "INTEGER" ? kind : ColumnKind::integer});
  }
}

void ResultWriter::add(std::span<const Value> row) {
  for (std::size_t place = 0; place < row.size(); ++place) {
    Column& column = columns_[place];
    const auto* text = std::get_if<std::string_view>(&row[place]);
    column.values.push_back(text == nullptr ? row[place] : std::string_view());
    if (text == nullptr) continue;
    const auto [number, is_new] = column.dictionary.intern(*text);
    column.text_places.push_back(number);
    if (is_new) bytes_ += column.texts.emplace_back(to_utf8(*text)).size();
  }
  if (columns_[0].values.size() * columns_.size() >= kValuesInBatch || bytes_ >= kTextBytesInBatch) flush();
}

void ResultWriter::flush() {
  pb::Reply reply;
  pb::Table& table = *reply.mutable_table();
  table.set_rows(static_cast<std::uint32_t>(columns_[0].values.size()));
  for (Column& column : columns_) {
    const auto is_null = [](const Value& value) { return std::holds_alternative<std::monostate>(value); };
    const auto kind_of = [&](const Value& value) {
      if (is_null(value)) return column.kind;
      if (std::holds_alternative<std::int64_t>(value)) return column.integer_kind;
      return std::holds_alternative<double>(value) ? ColumnKind::real : ColumnKind::text;
    };
    if (const auto first = std::ranges::find_if_not(column.values, is_null); first != column.values.end())
      column.kind = kind_of(*first);
    const bool is_mixed =
        std::ranges::any_of(column.values, [&](const Value& value) { return kind_of(value) != column.kind; });

    pb::Column& sent = *table.add_columns();
    sent.set_name(column.name);
    sent.set_kind(static_cast<pb::Column::Kind>(column.kind));
    for (std::string& text : column.texts) sent.add_texts(std::move(text));
    if (column.kind == ColumnKind::text && sent.texts().empty()) sent.add_texts("");  // For the nulls.
    auto text_place = column.text_places.begin();
    for (std::uint32_t row = 0; row < table.rows(); ++row) {
      const Value& value = column.values[row];
      const auto* integer = std::get_if<std::int64_t>(&value);
      const auto* real = std::get_if<double>(&value);
      const std::int64_t place = std::holds_alternative<std::string_view>(value) ? *text_place++ : 0;
      if (is_null(value)) sent.add_nulls(row);
      if (is_mixed) sent.add_kinds(static_cast<pb::Column::Kind>(kind_of(value)));
      if (is_mixed || column.kind == ColumnKind::real) sent.add_reals(real != nullptr ? *real : 0);
      if (is_mixed || column.kind != ColumnKind::real)
        sent.add_integers(integer != nullptr ? *integer : place);
    }
    column.values.clear();
    column.text_places.clear();
    column.texts.clear();
    column.dictionary.clear();
  }
  bytes_ = 0;
  any_sent_ = true;
  query_.reply(reply);
}

void ResultWriter::finish() {
  if (!columns_[0].values.empty() || !any_sent_) flush();
}

}  // namespace rankscope::sql
