#include <algorithm>

#include "server/query/launches.h"
#include "server/query/table_writer.h"
#include "server/sql/checker.h"
#include "server/sql/table.h"

namespace rankscope::sql {
namespace {

// clang-format off
constexpr TableSpec kLaunchColumns = TableSpec::rows().with({
    {"process", ColumnKind::integer},
    {"track", ColumnKind::integer},
    {"function", ColumnKind::text},
    {"begin_ns", ColumnKind::time},
    {"end_ns", ColumnKind::time},
    {"duration_ns", ColumnKind::duration},
    {"launch_track", ColumnKind::integer},
    {"launch_ns", ColumnKind::time},
    {"operator", ColumnKind::text},
    {"operator_attributes", ColumnKind::text},
});
// clang-format on

consteval int launch_column(std::string_view name) { return column_of(kLaunchColumns, name); }

/// Launches are found in no fixed order, so those of one stretch of time after another are kept and sorted.
class LaunchRows final : public Rows {
 public:
  LaunchRows(const TableContext& context, const Conditions& conditions, Interval window)
      : scope_(*context.scope),
        trace_(context.trace),
        checker_(context.check),
        has_attributes_(conditions.uses(launch_column("operator_attributes"))),
        stretch_arrows_(context.allowance.launches()),
        window_(window),
        wanted_{.time = {.window = {window.begin, window.begin}},
                .places = PlaceFilter(scope_.served(), scope_.selection())},
        arrows_(merged(trace_.flows(), window)),
        attributes_(trace_) {}

  bool next() override {
    for (++place_; place_ >= stretch_.size(); place_ = 0) {
      if (wanted_.time.window.end == window_.end) return false;
      read_next_stretch();
    }
    serial_ = place_ > 0 && stretch_[place_ - 1].time == row().time ? serial_ + 1 : 0;
    return true;
  }

  Value value(int column) override {
    switch (column) {
      case launch_column("process"):
        return nullable(id_or_null(trace_.track(row().stream).process));
      case launch_column("track"):
        return integer_value(row().stream);
      case launch_column("function"):
        return trace_.function_name(trace_.tree().function(row().work.context));
      case launch_column("begin_ns"):
        return row().work.time.begin;
      case launch_column("end_ns"):
        return row().work.time.end;
      case launch_column("duration_ns"):
        return row().work.time.length();
      case launch_column("launch_track"):
        return integer_value(row().thread);
      case launch_column("launch_ns"):
        return row().time;
      case launch_column("operator"):
        return nullable(function_or_null(trace_, row().launcher));
      default:
        return nullable(text_or_null(row().attributes));
    }
  }

  RowKey key() const override { return {row().time, serial_}; }
  double progress() const override { return share_before(row().time, window_, trace_.manifest().extent); }

 private:
  struct Row {
    Time time;
    TrackId thread;
    TrackId stream;
    Slot work;
    FunctionId launcher = kNone;
    std::string attributes;
  };

  const Row& row() const { return stretch_[place_]; }

  void read_next_stretch() {
    const Time begin = wanted_.time.window.end;
    const Message* arrow = arrows_.next();
    for (std::size_t count = 1;
         arrow != nullptr && (count < stretch_arrows_ || arrow->extent().begin <= begin); ++count)
      arrow = arrows_.next();
    wanted_.time.window = {begin, arrow == nullptr ? window_.end : arrow->extent().begin};

    std::vector<Item> shards;
    for (const std::uint32_t shard : all_below(trace_.flows().size())) shards.push_back({shard, shard});
    stretch_.clear();
    for_each_launch(trace_, shards, wanted_, checker_, [&](const Launch& launch) { keep(launch); });
    std::ranges::sort(stretch_, {}, [](const Row& kept) {
      return std::tuple(kept.time, kept.thread, kept.stream, kept.work.first_step, kept.work.depth);
    });
  }

  void keep(const Launch& launch) {
    if (!scope_.owns(trace_.track(launch.stream).process)) return;
    Row& kept = stretch_.emplace_back(Row{launch.time, launch.thread, launch.stream, launch.work});
    if (launch.stack.empty()) return;
    // As in a profile, a launch call that nothing called stands for itself.
    const Slot& call = launch.stack[std::max<std::size_t>(launch.callers, 1) - 1];
    kept.launcher = trace_.tree().function(call.context);
    if (has_attributes_) kept.attributes = launch.calls.attributes(call, attributes_);
  }

  const Scope& scope_;
  const Trace& trace_;
  Checker checker_;
  bool has_attributes_;
  std::uint64_t stretch_arrows_;
  Interval window_;
  LaunchScope wanted_;                            ///< Its window is that of the stretch.
  Merged<Message, TableCursor<Message>> arrows_;  ///< Runs ahead, to measure the stretches.
  AttributeReader attributes_;
  std::vector<Row> stretch_;
  std::size_t place_ = 0;
  std::int64_t serial_ = 0;  ///< Among the launches at one instant.
};

class LaunchTable final : public Table {
 public:
  /// A pass decodes a block of each shard twice, and opens cursors on the tracks.
  explicit LaunchTable(const TableContext& context)
      : Table({"launches",
               kLaunchColumns,
               {{launch_column("launch_ns"), Index::Kind::time}},
               static_cast<double>(context.trace.manifest().counts.flows),
               4.0 * kTableBlockRecords * static_cast<double>(context.trace.flows().size() + 1)}),
        context_(context) {}

  std::unique_ptr<Rows> read(const Conditions& conditions) override {
    return std::make_unique<LaunchRows>(context_, conditions, window_for(conditions, *context_.scope));
  }

 private:
  const TableContext& context_;
};

}  // namespace

std::unique_ptr<Table> launches_table(const TableContext& context) {
  return std::make_unique<LaunchTable>(context);
}

}  // namespace rankscope::sql
