#include "server/sql/plan.h"

#include <sqlite3.h>

#include <algorithm>
#include <cmath>

#include "server/sql/sqlite_values.h"

namespace rankscope::sql {
namespace {

struct Comparison {
  int code;
  std::string_view sign;
  bool bounds_below;
  bool bounds_above;
  std::optional<NameTest::Form> of_names;
};

constexpr Comparison kComparisons[] = {
    {SQLITE_INDEX_CONSTRAINT_EQ, "=", true, true, NameTest::Form::one_of},
    {SQLITE_INDEX_CONSTRAINT_GT, ">", true, false},
    {SQLITE_INDEX_CONSTRAINT_GE, ">=", true, false},
    {SQLITE_INDEX_CONSTRAINT_LT, "<", false, true},
    {SQLITE_INDEX_CONSTRAINT_LE, "<=", false, true},
    {SQLITE_INDEX_CONSTRAINT_LIKE, ":like", false, false, NameTest::Form::like},
    {SQLITE_INDEX_CONSTRAINT_GLOB, ":glob", false, false, NameTest::Form::glob},
    {SQLITE_INDEX_CONSTRAINT_REGEXP, ":regexp", false, false, NameTest::Form::regexp},
};

/// Null if no index helps with it.
const Comparison* find_comparison(int code) {
  const Comparison* found = std::ranges::find(kComparisons, code, &Comparison::code);
  return found == std::end(kComparisons) ? nullptr : found;
}

bool is_in_order(const Table::Shape& table, const sqlite3_index_info& offer) {
  const std::span wanted(offer.aOrderBy, offer.nOrderBy);
  return !wanted.empty() && std::ranges::any_of(table.orders, [&](const std::vector<int>& order) {
    const auto is_same = [](const auto& term, int column) {
      return term.desc == 0 && term.iColumn == column;
    };
    return std::ranges::mismatch(wanted, order, is_same).in1 == wanted.end();
  });
}

/// An operand that is no number is left to SQLite's rules of conversion.
void narrow(Bounds& bounds, const Comparison& comparison, sqlite3_value* operand) {
  std::int64_t below = 0;
  std::int64_t above = 0;
  if (sqlite3_value_type(operand) == SQLITE_INTEGER) {
    below = above = sqlite3_value_int64(operand);
  } else if (sqlite3_value_type(operand) == SQLITE_FLOAT) {
    constexpr auto kLimit = static_cast<double>(kTimeLimit);
    const double number = std::clamp(sqlite3_value_double(operand), -kLimit, kLimit);
    below = static_cast<std::int64_t>(std::floor(number));
    above = static_cast<std::int64_t>(std::ceil(number));
  } else {
    return;
  }
  below = std::clamp(below, -kTimeLimit, kTimeLimit);
  above = std::clamp(above, -kTimeLimit, kTimeLimit);
  if (comparison.code == SQLITE_INDEX_CONSTRAINT_GT) above = std::min(below + 1, kTimeLimit);
  if (comparison.code == SQLITE_INDEX_CONSTRAINT_LT) below = std::max(above - 1, -kTimeLimit);
  if (comparison.bounds_below) bounds.low = std::max(bounds.low, above);
  if (comparison.bounds_above) bounds.high = std::min(bounds.high, below);
}

/// Nothing unless all are texts, since SQLite may compare others as numbers.
std::optional<std::vector<std::string>> texts_of(sqlite3_value* operand, bool is_list) {
  std::vector<std::string> texts;
  sqlite3_value* value = operand;
  int status = is_list ? sqlite3_vtab_in_first(operand, &value) : SQLITE_OK;
  for (; status == SQLITE_OK; status = is_list ? sqlite3_vtab_in_next(operand, &value) : SQLITE_DONE) {
    if (sqlite3_value_type(value) == SQLITE_NULL) continue;
    if (sqlite3_value_type(value) != SQLITE_TEXT) return std::nullopt;
    texts.emplace_back(text_of(value));
  }
  if (status != SQLITE_DONE) return std::nullopt;
  std::ranges::sort(texts);
  return texts;
}

}  // namespace

Plan::Plan(const Table::Shape& table, sqlite3_index_info& offer)
    : columns_(table.spec.columns().size()), used_columns_(offer.colUsed) {
  double rows = std::max(table.rows, 1.0);
  bool has_begin = false;
  bool has_end = false;
  for (int i = 0; i < offer.nConstraint; ++i) {
    const auto& constraint = offer.aConstraint[i];
    const auto index = std::ranges::find(table.indexes, constraint.iColumn, &Index::column);
    const Comparison* comparison = find_comparison(constraint.op);
    if (constraint.usable == 0 || index == table.indexes.end() || comparison == nullptr) continue;
    const bool is_name = index->kind == Index::Kind::name;
    const bool helps =
        is_name ? comparison->of_names && sqlite3_stricmp(sqlite3_vtab_collation(&offer, i), "BINARY") == 0
                : comparison->bounds_below || comparison->bounds_above;
    if (!helps) continue;

    terms_.push_back({index->column, constraint.op, is_name, is_name && sqlite3_vtab_in(&offer, i, 1) != 0});
    offer.aConstraintUsage[i].argvIndex = static_cast<int>(terms_.size());
    description_.append(description_.empty() ? "" : " ")
        .append(table.spec.columns()[index->column].name)
        .append(comparison->sign);
    if (index->kind == Index::Kind::time) {
      has_begin = has_begin || comparison->bounds_below;
      has_end = has_end || comparison->bounds_above;
    } else {
      rows /= constraint.op == SQLITE_INDEX_CONSTRAINT_EQ ? std::max(index->values, 1.0) : 2;
    }
  }
  // The operands are mostly unknown yet. Two bounds on time may leave one row or all, so take the middle.
  rows = std::max(rows, 1.0);
  if (has_begin || has_end) rows = has_begin && has_end ? std::sqrt(rows) : rows / 2;
  offer.estimatedRows = static_cast<sqlite3_int64>(std::ceil(rows));
  offer.estimatedCost = table.opening_cost + rows;
  offer.orderByConsumed = is_in_order(table, offer) ? 1 : 0;
}

std::optional<Conditions> Plan::conditions(sqlite3_value** operands) const {
  Conditions conditions{.bounds = std::vector<Bounds>(columns_), .used_columns = used_columns_};
  for (const Term& term : terms_) {
    sqlite3_value* operand = *operands++;
    const Comparison& comparison = *find_comparison(term.comparison);
    if (!term.is_list && sqlite3_value_type(operand) == SQLITE_NULL) return std::nullopt;
    if (!term.is_name) {
      Bounds& bounds = conditions.bounds[term.column];
      narrow(bounds, comparison, operand);
      if (bounds.low > bounds.high) return std::nullopt;
    } else if (auto texts = texts_of(operand, term.is_list)) {
      conditions.names.push_back({*comparison.of_names, std::move(*texts)});
    }
  }
  return conditions;
}

}  // namespace rankscope::sql
