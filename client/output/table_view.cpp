#include "client/output/table_view.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "client/lib/wire.h"

namespace rankscope::client {
namespace {

constexpr int kMostColumns = 4096;

/// A batch names each text once and may use it often, so a short reply could stand for a huge row.
void check_texts(const std::vector<ColumnView>& columns, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    std::size_t bytes = 0;
    for (const ColumnView& column : columns) {
      if (column.is_null(row)) continue;
      for (auto place = column.begin(row); place < column.end(row); ++place)
        bytes += column.kind(place) == pb::Column::TEXT ? column.text(place).size() : 0;
    }
    if (bytes > kMaxReplyBytes)
      fail(ErrorCode::limit, "one row of the answer holds more than 64 MiB of text");
  }
}

}  // namespace

ColumnView::ColumnView(const pb::Column& column, std::uint32_t rows) : column_(&column) {
  std::size_t values = rows;
  if (is_list()) {
    if (std::cmp_not_equal(column.lengths_size(), rows))
      fail_protocol("a column lacks the lengths of its lists");
    starts_.push_back(0);
    for (const std::uint32_t length : column.lengths()) starts_.push_back(starts_.back() + length);
    values = starts_.back();
  }
  if (std::cmp_not_equal(is_real() ? column.reals_size() : column.integers_size(), values) ||
      (!column.kinds().empty() && std::cmp_not_equal(column.kinds_size(), values))) {
    fail_protocol("a column does not have a value for each row");
  }
  nulls_.resize(rows);
  for (const std::uint32_t row : column.nulls()) {
    if (row >= rows) fail_protocol("a null lies outside its table");
    nulls_[row] = true;
  }
}

std::int64_t ColumnView::integer(std::size_t place) const {
  if (std::cmp_greater_equal(place, column_->integers_size())) fail_protocol("a column lacks an integer");
  return column_->integers(static_cast<int>(place));
}

double ColumnView::real(std::size_t place) const {
  if (std::cmp_greater_equal(place, column_->reals_size())) fail_protocol("a column lacks a real number");
  return column_->reals(static_cast<int>(place));
}

const std::string& ColumnView::text(std::size_t place) const {
  const std::int64_t index = integer(place);
  if (index < 0 || index >= column_->texts_size()) fail_protocol("a column lacks a text");
  return column_->texts(static_cast<int>(index));
}

void ColumnView::append_plain(std::string& out, std::size_t place) const {
  if (is_real(place)) {
    if (std::isfinite(real(place))) out += fmt::format("{}", real(place));
  } else if (kind(place) == pb::Column::BOOLEAN) {
    out += integer(place) != 0 ? "true" : "false";
  } else {
    std::array<char, 20> digits{};
    out.append(digits.data(),
               std::to_chars(digits.data(), digits.data() + digits.size(), integer(place)).ptr);
  }
}

TableView::TableView(const pb::Table& table) : table_(&table) {
  if ((table.columns().empty() && rows() > 0) || table.columns_size() > kMostColumns ||
      (is_single() && rows() > 1)) {
    fail_protocol("a table has an impossible shape");
  }
  for (const pb::Column& column : table.columns()) columns_.emplace_back(column, table.rows());
  check_texts(columns_, rows());
}

const ColumnView* TableView::find(std::string_view column) const {
  const auto found = std::ranges::find(columns_, column, &ColumnView::name);
  return found == columns_.end() ? nullptr : &*found;
}

const ColumnView& TableView::at(std::string_view column) const {
  const ColumnView* found = find(column);
  if (found == nullptr) fail_protocol(fmt::format("a table lacks the column {}", column));
  return *found;
}

}  // namespace rankscope::client
