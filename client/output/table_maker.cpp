#include "client/output/table_maker.h"

#include <algorithm>

#include "common/text.h"

namespace rankscope::client {
namespace {

void add_text_value(pb::Column& column, std::string_view value) {
  column.add_integers(column.texts_size());
  column.add_texts(to_utf8(value));
}

}  // namespace

TableMaker TableMaker::record(const std::string& name) {
  TableMaker maker = list(name);
  maker.table_.set_single(true);
  return maker;
}

TableMaker TableMaker::list(const std::string& name) {
  TableMaker maker;
  maker.table_.set_name(name);
  return maker;
}

TableMaker& TableMaker::integer(std::string_view column, std::optional<std::int64_t> value,
                                pb::Column::Kind kind) {
  pb::Column& target = next_value(column, kind);
  if (!value) target.add_nulls(target.integers_size());
  target.add_integers(value.value_or(0));
  return *this;
}

TableMaker& TableMaker::boolean(std::string_view column, bool value) {
  return integer(column, value ? 1 : 0, pb::Column::BOOLEAN);
}

TableMaker& TableMaker::text(std::string_view column, std::string_view value) {
  add_text_value(next_value(column, pb::Column::TEXT), value);
  return *this;
}

TableMaker& TableMaker::texts(std::string_view column, const std::vector<std::string>& values) {
  pb::Column& target = next_value(column, pb::Column::TEXT);
  target.set_list(true);
  target.add_lengths(values.size());
  for (const std::string& value : values) add_text_value(target, value);
  return *this;
}

TableMaker& TableMaker::detail() {
  table_.mutable_columns()->rbegin()->set_detail(true);
  return *this;
}

pb::Column& TableMaker::next_value(std::string_view name, pb::Column::Kind kind) {
  auto& columns = *table_.mutable_columns();
  const auto found =
      std::find_if(columns.begin(), columns.end(), [&](auto& old) { return old.name() == name; });
  pb::Column& column = found != columns.end() ? *found : *columns.Add();
  column.set_name(std::string(name));
  column.set_kind(kind);
  if (&column == &columns[0]) table_.set_rows(table_.rows() + 1);
  return column;
}

}  // namespace rankscope::client
