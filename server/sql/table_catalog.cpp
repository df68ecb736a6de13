// The tables of processes and of functions.
#include <algorithm>
#include <unordered_map>

#include "common/text.h"
#include "server/query/table_writer.h"
#include "server/sql/table.h"

namespace rankscope::sql {
namespace {

// clang-format off
constexpr TableSpec kProcessColumns = TableSpec::rows().with({
    {"process", ColumnKind::integer},
    {"process_name", ColumnKind::text},
    {"host", ColumnKind::text},
    {"rank", ColumnKind::integer},
    {"tracks", ColumnKind::integer},
});

constexpr TableSpec kFunctionColumns = TableSpec::rows().with({
    {"function", ColumnKind::text},
    {"function_id", ColumnKind::integer},
    {"category", ColumnKind::text},
    {"source_file", ColumnKind::text},
    {"source_line", ColumnKind::integer},
});
// clang-format on

/// A row for each of some ids.
class CatalogRows final : public Rows {
 public:
  using ValueOf = Value (*)(const Scope& scope, std::uint32_t id, int column);

  CatalogRows(const Scope& scope, std::vector<std::uint32_t> ids, ValueOf value_of)
      : scope_(scope), ids_(std::move(ids)), value_of_(value_of) {}

  bool next() override { return taken_++ < ids_.size(); }
  Value value(int column) override { return value_of_(scope_, ids_[taken_ - 1], column); }
  RowKey key() const override { return {ids_[taken_ - 1]}; }
  double progress() const override {
    return static_cast<double>(taken_ - 1) / static_cast<double>(ids_.size());
  }

 private:
  const Scope& scope_;
  std::vector<std::uint32_t> ids_;
  ValueOf value_of_;
  std::size_t taken_ = 0;
};

class ProcessTable final : public Table {
 public:
  explicit ProcessTable(const TableContext& context)
      : Table({"processes",
               kProcessColumns,
               {{kProcess, Index::Kind::number, static_cast<double>(context.trace.processes().size())}},
               static_cast<double>(context.trace.processes().size())}),
        context_(context) {}

  std::unique_ptr<Rows> read(const Conditions& conditions) override {
    const std::vector<ProcessId>& all = context_.scope->processes();
    const Bounds bounds = conditions.bounds[kProcess];
    const auto first = std::lower_bound(all.begin(), all.end(), bounds.low);
    return std::make_unique<CatalogRows>(
        *context_.scope, std::vector(first, std::upper_bound(first, all.end(), bounds.high)), value_of);
  }

 private:
  static constexpr int kProcess = column_of(kProcessColumns, "process");

  static Value value_of(const Scope& scope, ProcessId id, int column) {
    const ProcessRecord* process = scope.trace().find_process(id);
    if (process == nullptr) inconsistent_store();
    switch (column) {
      case kProcess:
        return integer_value(id);
      case column_of(kProcessColumns, "process_name"):
        return nullable(text_or_null(scope.trace().text(process->name)));
      case column_of(kProcessColumns, "host"):
        return nullable(text_or_null(scope.trace().text(process->host)));
      case column_of(kProcessColumns, "rank"):
        return process->is_rank != 0 ? integer_value(id) : Value();
      default:
        return integer_value(scope.tracks({}, {id, id}).size());
    }
  }

  const TableContext& context_;
};

class FunctionTable final : public Table {
 public:
  explicit FunctionTable(const TableContext& context)
      : Table({"functions",
               kFunctionColumns,
               {{kName, Index::Kind::name, static_cast<double>(context.trace.functions().size())}},
               static_cast<double>(context.trace.functions().size())}),
        context_(context) {}

  std::unique_ptr<Rows> read(const Conditions& conditions) override {
    const auto test = std::ranges::find(conditions.names, NameTest::Form::one_of, &NameTest::form);
    return std::make_unique<CatalogRows>(
        *context_.scope,
        test == conditions.names.end() ? all_below(context_.trace.functions().size()) : named(test->texts),
        value_of);
  }

 private:
  static constexpr int kName = column_of(kFunctionColumns, "function");

  static Value value_of(const Scope& scope, FunctionId id, int column) {
    const Trace& trace = scope.trace();
    const FunctionRecord& record = trace.functions()[id];
    switch (column) {
      case kName:
        return trace.function_name(id);
      case column_of(kFunctionColumns, "function_id"):
        return integer_value(id);
      case column_of(kFunctionColumns, "category"):
        return category_name(trace.category(id));
      case column_of(kFunctionColumns, "source_file"):
        return nullable(text_or_null(trace.text(record.source_file)));
      default:
        return record.source_line == 0 ? Value() : integer_value(record.source_line);
    }
  }

  /// May have a few more.
  std::vector<FunctionId> named(const std::vector<std::string>& names) {
    const std::hash<std::string> hash;
    for (auto id = static_cast<FunctionId>(by_hash_.size()); id < context_.trace.functions().size(); ++id)
      by_hash_.emplace(hash(to_utf8(context_.trace.function_name(id))), id);
    std::vector<FunctionId> ids;
    for (const std::string& name : names) {
      for (auto [found, end] = by_hash_.equal_range(hash(name)); found != end; ++found)
        ids.push_back(found->second);
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  const TableContext& context_;
  std::unordered_multimap<std::size_t, FunctionId> by_hash_;  ///< Of the name. Filled by the first look-up.
};

}  // namespace

std::unique_ptr<Table> processes_table(const TableContext& context) {
  return std::make_unique<ProcessTable>(context);
}

std::unique_ptr<Table> functions_table(const TableContext& context) {
  return std::make_unique<FunctionTable>(context);
}

}  // namespace rankscope::sql
