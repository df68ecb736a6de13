#include "server/query/table_writer.h"

#include "common/error.h"
#include "common/text.h"
#include "proto/rankscope.pb.h"
#include "server/model/interner.h"

namespace rankscope {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
constexpr std::size_t kBytesPerValue = 4;

}  // namespace

struct TableWriter::Batch {
  pb::Reply reply;
  pb::Table& table = *reply.mutable_table();
  std::vector<Interner> dictionaries;
  std::size_t bytes = 0;
  bool any_sent = false;

  pb::Column& column(int number) {
    if (number >= table.columns_size())
      fail(ErrorCode::internal, "internal error: a row has too many values");
    bytes += kBytesPerValue;
    return *table.mutable_columns(number);
  }
};

TableWriter::TableWriter(Query& query, const std::vector<ColumnSpec>& columns, const TableOptions& options)
    : query_(query), batch_(std::make_unique<Batch>()), rows_left_(options.limit) {
  batch_->table.set_name(std::string(options.name));
  batch_->table.set_single(options.single);
  batch_->dictionaries.resize(columns.size());
  for (const ColumnSpec& spec : columns) {
    pb::Column& column = *batch_->table.add_columns();
    column.set_name(std::string(spec.name));
    column.set_kind(static_cast<pb::Column::Kind>(spec.kind));
    column.set_list((spec.flags & ColumnSpec::kList) != 0);
    column.set_detail((spec.flags & ColumnSpec::kDetail) != 0);
  }
}

TableWriter::~TableWriter() = default;

void TableWriter::put_integer(std::int64_t value) { batch_->column(column_).add_integers(value); }

void TableWriter::put_length(std::size_t length) {
  batch_->column(column_).add_lengths(static_cast<std::uint32_t>(length));
}

void TableWriter::put(double value) { batch_->column(column_).add_reals(value); }

void TableWriter::put(std::string_view value) {
  pb::Column& column = batch_->column(column_);
  const auto [number, is_new] = batch_->dictionaries[column_].intern(value);
  if (is_new) {
    column.add_texts(to_utf8(value));
    batch_->bytes += value.size();
  }
  column.add_integers(number);
}

void TableWriter::put(std::nullopt_t) {
  pb::Column& column = batch_->column(column_);
  column.add_nulls(batch_->table.rows());
  if (column.list()) return put_length(0);
  if (column.kind() == pb::Column::TEXT) return put(std::string_view());
  if (column.kind() == pb::Column::REAL || column.kind() == pb::Column::SHARE) return put(0.0);
  put_integer(0);
}

bool TableWriter::end_row() {
  if (full()) return false;
  if (std::exchange(column_, 0) != batch_->table.columns_size())
    fail(ErrorCode::internal, "internal error: a row has too few values");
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
