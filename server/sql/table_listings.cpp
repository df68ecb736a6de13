// The tables that are the scans of listings.
#include <algorithm>
#include <map>

#include "proto/queries.pb.h"
#include "server/query/scan.h"
#include "server/sql/checker.h"
#include "server/sql/table.h"

namespace rankscope::sql {
namespace {

constexpr int kNoColumn = -1;

/// What some columns of a listing mean.
struct Listing {
  /// The process whose row it is, if the scan does not see to that.
  int owner = kNoColumn;
  /// The id by which rows are sorted first.
  int id = kNoColumn;
  /// The ends of a row's extent, in any order. Rows with one id are sorted by the earlier.
  int one_end = kNoColumn;
  int other_end = kNoColumn;
};

/// Keeps the row that a scan has written.
class KeptRow final : public RowWriter {
 public:
  KeptRow(const TableSpec& table, const Conditions& conditions)
      : RowWriter(table),
        conditions_(conditions),
        values_(table.columns().size()),
        texts_(table.columns().size()) {}

  using RowWriter::begin_next_row;
  const Value& operator[](int column) const { return values_[column]; }
  std::int64_t integer(int column, std::int64_t if_none) const {
    const auto* number = column == kNoColumn ? nullptr : std::get_if<std::int64_t>(&values_[column]);
    return number == nullptr ? if_none : *number;
  }

 private:
  void add_integer(int column, std::int64_t value) override { values_[column] = value; }
  void add_real(int column, double value) override { values_[column] = value; }
  void add_text(int column, std::string_view value) override {
    if (conditions_.uses(column)) values_[column] = std::string_view(texts_[column].assign(value));
  }
  void add_null(int column) override { values_[column] = Value(); }
  void add_list(int /*column*/, std::size_t /*length*/) override {
    fail(ErrorCode::internal, "internal error: SQL has no lists");
  }

  const Conditions& conditions_;
  std::vector<Value> values_;
  std::vector<std::string> texts_;
};

template <class Request>
class ListedRows final : public Rows {
 public:
  /// `ids` is how many there can be. Without a request there are no rows.
  ListedRows(const TableContext& context, const TableSpec& table, const Listing& listing,
             const Conditions& conditions, std::optional<Request> request, Interval window, double ids)
      : scope_(*context.scope),
        listing_(listing),
        request_(std::move(request)),
        window_(window),
        ids_(ids),
        checker_(context.check),
        row_(table, conditions) {
    if (request_) scan_ = scan(scope_.served(), checker_, *request_);
  }

  bool next() override {
    while (scan_ && scan_->next(row_)) {
      row_.begin_next_row();
      if (listing_.owner != kNoColumn && !scope_.owns(row_.integer(listing_.owner, kNone))) continue;
      const std::int64_t id = row_.integer(listing_.id, 0);
      const Time one = row_.integer(listing_.one_end, 0);
      const Time other = row_.integer(listing_.other_end, one);
      if (id != id_ || std::min(one, other) != extent_.begin) seen_.clear();
      id_ = id;
      extent_ = {std::min(one, other), std::max(one, other)};
      serial_ = seen_[extent_.end]++;
      return true;
    }
    return false;
  }

  Value value(int column) override { return row_[column]; }
  /// A window has all rows with one extent or none, so their serial numbers do not depend on it.
  RowKey key() const override {
    return {extent_.begin, listing_.id == kNoColumn ? extent_.end : id_, serial_};
  }
  double progress() const override {
    return (static_cast<double>(id_) +
            share_before(extent_.begin, window_, scope_.trace().manifest().extent)) /
           ids_;
  }

 private:
  const Scope& scope_;
  const Listing& listing_;
  std::optional<Request> request_;
  Interval window_;
  double ids_;
  Checker checker_;
  KeptRow row_;
  std::unique_ptr<Scan> scan_;

  std::int64_t id_ = 0;
  Interval extent_;
  std::int64_t serial_ = 0;
  std::map<Time, std::int64_t> seen_;  ///< How many rows with this id and begin had each end.
};

template <class Request>
class ListedTable final : public Table {
 public:
  /// Says what else the request needs, beside the scope's window and selection. False if there are no rows.
  using Refine = bool (*)(Request& request, const Scope& scope, const Conditions& conditions);

  ListedTable(const TableContext& context, Shape shape, Listing listing, Refine refine = nullptr,
              std::uint64_t ids = 1)
      : Table(std::move(shape)), context_(context), listing_(listing), refine_(refine), ids_(ids) {}

  std::unique_ptr<Rows> read(const Conditions& conditions) override {
    const Scope& scope = *context_.scope;
    const Interval window = window_for(conditions, scope);
    std::optional<Request> request(std::in_place);
    *request->mutable_selection() = scope.selection();
    if constexpr (requires { request->window(); }) {
      request->mutable_window()->set_from_ns(window.begin);
      request->mutable_window()->set_to_ns(window.end);
    }
    if (refine_ != nullptr && !refine_(*request, scope, conditions)) request.reset();
    return std::make_unique<ListedRows<Request>>(context_, shape().spec, listing_, conditions,
                                                 std::move(request), window, static_cast<double>(ids_));
  }

 private:
  const TableContext& context_;
  Listing listing_;
  Refine refine_;
  std::uint64_t ids_;
};

/// A pass decodes at least a block of each shard.
template <class Record>
double cost_of_opening(const std::vector<RecordTable<Record>>& shards) {
  return static_cast<double>(shards.size() + 1) * kTableBlockRecords;
}

/// `kCounter` is the table's column of that name.
template <int kCounter>
bool choose_counters(pb::CountersRequest& request, const Scope& scope, const Conditions& conditions) {
  const Trace& trace = scope.trace();
  const Bounds bounds = conditions.bounds[kCounter];
  const auto count = static_cast<std::int64_t>(trace.counters().size());
  const auto first = static_cast<std::uint32_t>(std::clamp<std::int64_t>(bounds.low, 0, count));
  const auto end = static_cast<std::uint32_t>(std::clamp<std::int64_t>(bounds.high + 1, first, count));
  const auto name_of = [&](std::uint32_t place) { return trace.text(trace.counters()[first + place].name); };
  for (const std::uint32_t place : conditions.passing_names(end - first, name_of)) {
    if (scope.owns(trace.counters()[first + place].process)) request.add_counters(first + place);
  }
  return !request.counters().empty();
}

double count_counter_values(const Trace& trace) {
  constexpr std::uint32_t kCountersToAsk = 16;  // An estimate will do, and there may be millions.
  const std::uint64_t count = trace.counters().size();
  const std::uint64_t asked = std::min<std::uint64_t>(count, kCountersToAsk);
  double blocks = 0;
  for (std::uint64_t i = 0; i < asked; ++i)
    blocks += static_cast<double>(trace.counter_samples(i * count / asked).blocks().size());
  return asked == 0 ? 0
                    : blocks * kTableBlockRecords * static_cast<double>(count) / static_cast<double>(asked);
}

}  // namespace

std::unique_ptr<Table> tracks_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kTracks;
  constexpr int kTrack = column_of(kSpec, "track");
  constexpr int kProcess = column_of(kSpec, "process");
  constexpr double kRequestCost = 10;
  const double count = context.trace.track_count();
  return std::make_unique<ListedTable<pb::TracksRequest>>(
      context,
      Table::Shape{"tracks",
                   kSpec,
                   {{kTrack, Index::Kind::number, count},
                    {kProcess, Index::Kind::number, 1.0 * context.trace.manifest().processes}},
                   count,
                   kRequestCost},
      Listing{.id = kTrack},
      [](pb::TracksRequest& request, const Scope& scope, const Conditions& conditions) {
        const auto tracks = scope.tracks(conditions.bounds[kTrack], conditions.bounds[kProcess]);
        *request.mutable_selection() = selection_of(tracks);
        return !tracks.empty();
      },
      context.trace.track_count());
}

std::unique_ptr<Table> messages_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kMessages;
  constexpr int kSend = column_of(kSpec, "send_ns");
  constexpr int kReceive = column_of(kSpec, "receive_ns");
  return std::make_unique<ListedTable<pb::MessagesRequest>>(
      context,
      Table::Shape{"messages",
                   kSpec,
                   {{kSend, Index::Kind::time}, {kReceive, Index::Kind::time}},
                   static_cast<double>(context.trace.manifest().counts.messages),
                   cost_of_opening(context.trace.messages())},
      Listing{.owner = column_of(kSpec, "to_process"), .one_end = kSend, .other_end = kReceive});
}

std::unique_ptr<Table> collectives_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kCollectives;
  constexpr int kBegin = column_of(kSpec, "begin_ns");
  constexpr int kEnd = column_of(kSpec, "end_ns");
  return std::make_unique<ListedTable<pb::CollectivesRequest>>(
      context,
      Table::Shape{"collectives",
                   kSpec,
                   {{kBegin, Index::Kind::time}, {kEnd, Index::Kind::time}},
                   static_cast<double>(context.trace.manifest().counts.collectives),
                   cost_of_opening(context.trace.collectives())},
      Listing{.one_end = kBegin, .other_end = kEnd});
}

std::unique_ptr<Table> members_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kCollectiveMembers;
  constexpr int kBegin = column_of(kSpec, "begin_ns");
  constexpr int kEnd = column_of(kSpec, "end_ns");
  const Manifest& manifest = context.trace.manifest();
  return std::make_unique<ListedTable<pb::CollectivesRequest>>(
      context,
      Table::Shape{"members",
                   kSpec,
                   {{kBegin, Index::Kind::time},
                    {kEnd, Index::Kind::time},
                    {column_of(kSpec, "member_begin_ns"), Index::Kind::time},
                    {column_of(kSpec, "member_end_ns"), Index::Kind::time}},
                   static_cast<double>(manifest.counts.collectives) * manifest.processes,
                   cost_of_opening(context.trace.collectives())},
      Listing{.owner = column_of(kSpec, "process"), .one_end = kBegin, .other_end = kEnd},
      [](pb::CollectivesRequest& request, const Scope& /*scope*/, const Conditions& /*conditions*/) {
        request.set_each_member(true);
        return true;
      });
}

std::unique_ptr<Table> counters_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kCounters;
  constexpr int kCounter = column_of(kSpec, "counter");
  const std::uint64_t count = context.trace.counters().size();
  // A summary decodes up to two blocks of values.
  return std::make_unique<ListedTable<pb::CountersRequest>>(
      context,
      Table::Shape{"counters",
                   kSpec,
                   {{kCounter, Index::Kind::number, static_cast<double>(count)},
                    {column_of(kSpec, "name"), Index::Kind::name, 2}},
                   static_cast<double>(count),
                   2 * kTableBlockRecords},
      Listing{.id = kCounter}, choose_counters<kCounter>, count);
}

std::unique_ptr<Table> counter_values_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kCounterValues;
  constexpr int kCounter = column_of(kSpec, "counter");
  constexpr int kTime = column_of(kSpec, "time_ns");
  const std::uint64_t count = context.trace.counters().size();
  return std::make_unique<ListedTable<pb::CountersRequest>>(
      context,
      Table::Shape{"counter_values",
                   kSpec,
                   {{kCounter, Index::Kind::number, static_cast<double>(count)},
                    {column_of(kSpec, "name"), Index::Kind::name, 2},
                    {kTime, Index::Kind::time}},
                   count_counter_values(context.trace),
                   kTableBlockRecords,
                   {{kCounter, kTime}}},
      Listing{.id = kCounter, .one_end = kTime},
      [](pb::CountersRequest& request, const Scope& scope, const Conditions& conditions) {
        request.set_form(pb::CountersRequest::VALUES);
        return choose_counters<kCounter>(request, scope, conditions);
      },
      count);
}

std::unique_ptr<Table> markers_table(const TableContext& context) {
  constexpr const TableSpec& kSpec = tables::kMarkers;
  constexpr int kTime = column_of(kSpec, "time_ns");
  return std::make_unique<ListedTable<pb::MarkersRequest>>(
      context,
      Table::Shape{"markers",
                   kSpec,
                   {{kTime, Index::Kind::time}},
                   static_cast<double>(context.trace.manifest().counts.markers),
                   cost_of_opening(context.trace.markers())},
      Listing{.owner = column_of(kSpec, "process"), .one_end = kTime});
}

}  // namespace rankscope::sql
