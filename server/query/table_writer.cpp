#include "server/query/table_writer.h"

#include <utility>

#include "common/error.h"
#include "common/mirrors.h"
#include "common/text.h"
#include "proto/rankscope.pb.h"
#include "server/base/interner.h"

namespace rankscope {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
constexpr std::size_t kBytesPerValue = 4;

static_assert(mirrors<ColumnKind, pb::Column::Kind>(pb::Column::Kind_ARRAYSIZE,
                                                    {{ColumnKind::integer, pb::Column::INTEGER},
                                                     {ColumnKind::time, pb::Column::TIME},
                                                     {ColumnKind::duration, pb::Column::DURATION},
                                                     {ColumnKind::bytes, pb::Column::BYTES},
                                                     {ColumnKind::boolean, pb::Column::BOOLEAN},
                                                     {ColumnKind::real, pb::Column::REAL},
                                                     {ColumnKind::share, pb::Column::SHARE},
                                                     {ColumnKind::text, pb::Column::TEXT}}));

bool holds_reals(ColumnKind kind) { return kind == ColumnKind::real || kind == ColumnKind::share; }

}  // namespace

const ColumnSpec& RowWriter::current() const {
  if (std::cmp_greater_equal(column_, table_.columns().size()))
    fail(ErrorCode::internal, "internal error: a row has too many values");
  return table_.columns()[column_];
}

void RowWriter::expect(bool is_as_declared) const {
  if (!is_as_declared)
    fail(ErrorCode::internal, "internal error: the column {} is not declared to hold such a value",
         current().name);
}

void RowWriter::put_integer(std::int64_t value) {
  expect(current().kind != ColumnKind::text && !holds_reals(current().kind));
  add_integer(column_, value);
}

void RowWriter::put(double value) {
  expect(holds_reals(current().kind));
  add_real(column_, value);
}

void RowWriter::put(std::string_view value) {
  expect(current().kind == ColumnKind::text);
  add_text(column_, value);
}

void RowWriter::put(std::nullopt_t) {
  expect(current().is(kNullable));
  add_null(column_);
}

void RowWriter::put_length(std::size_t length) {
  expect(current().is(kListed));
  add_list(column_, length);
}

void RowWriter::begin_next_row() {
  if (std::cmp_not_equal(std::exchange(column_, 0), table_.columns().size()))
    fail(ErrorCode::internal, "internal error: a row has too few values");
}

struct TableWriter::Batch {
  pb::Reply reply;
  pb::Table& table = *reply.mutable_table();
  std::vector<Interner> dictionaries;
  std::size_t bytes = 0;
  bool any_sent = false;

  pb::Column& column(int number) {
    bytes += kBytesPerValue;
    return *table.mutable_columns(number);
  }
};

TableWriter::TableWriter(Query& query, const TableSpec& table, std::uint64_t limit)
    : RowWriter(table), query_(query), batch_(std::make_unique<Batch>()), rows_left_(limit) {
  batch_->table.set_name(std::string(table.name()));
  batch_->table.set_single(table.is_record());
  batch_->dictionaries.resize(table.columns().size());
  for (const ColumnSpec& spec : table.columns()) {
    pb::Column& column = *batch_->table.add_columns();
    column.set_name(std::string(spec.name));
    column.set_kind(static_cast<pb::Column::Kind>(spec.kind));
    column.set_list(spec.is(kListed));
    column.set_detail(spec.is(kForPrograms));
  }
}

TableWriter::~TableWriter() = default;

void TableWriter::add_integer(int column, std::int64_t value) {
  if (!full()) batch_->column(column).add_integers(value);
}

void TableWriter::add_real(int column, double value) {
  if (!full()) batch_->column(column).add_reals(value);
}

void TableWriter::add_list(int column, std::size_t length) {
  if (!full()) batch_->column(column).add_lengths(static_cast<std::uint32_t>(length));
}

void TableWriter::add_text(int column, std::string_view value) {
  if (full()) return;
  pb::Column& values = batch_->column(column);
  const auto [number, is_new] = batch_->dictionaries[column].intern(value);
  if (is_new) {
    values.add_texts(to_utf8(value));
    batch_->bytes += value.size();
  }
  values.add_integers(number);
}

void TableWriter::add_null(int column) {
  if (full()) return;
  pb::Column& values = batch_->column(column);
  values.add_nulls(batch_->table.rows());
  if (values.list()) return add_list(column, 0);
  if (values.kind() == pb::Column::TEXT) return add_text(column, "");
  if (holds_reals(static_cast<ColumnKind>(values.kind()))) return add_real(column, 0);
  add_integer(column, 0);
}

bool TableWriter::end_row() {
  begin_next_row();
  if (full()) return false;
  batch_->table.set_rows(batch_->table.rows() + 1);
  if (batch_->bytes >= kBatchBytes) flush();
  return --rows_left_ > 0;
}

void TableWriter::flush() {
  query_.reply(batch_->reply);
  batch_->any_sent = true;
  batch_->bytes = 0;
  batch_->table.clear_rows();
  for (auto& dictionary : batch_->dictionaries) dictionary.clear();
  for (pb::Column& column : *batch_->table.mutable_columns()) {
    column.clear_integers();
    column.clear_reals();
    column.clear_texts();
    column.clear_nulls();
    column.clear_lengths();
  }
}

void TableWriter::finish() {
  if (batch_->table.rows() > 0 || !batch_->any_sent) flush();
}

}  // namespace rankscope
