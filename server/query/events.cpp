// Scans of messages, collectives and markers, which are merged from the store's shards.
#include <array>

#include "common/mirrors.h"
#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/call_filter.h"
#include "server/query/pattern.h"
#include "server/query/scan.h"
#include "server/query/selection.h"
#include "server/store/attribute_keys.h"
#include "server/store/attributes.h"

namespace rankscope {
namespace {

static_assert(mirrors<ArrowKind, pb::ArrowKind>(pb::ArrowKind_ARRAYSIZE, {{ArrowKind::message, pb::MESSAGE},
                                                                          {ArrowKind::flow, pb::FLOW},
                                                                          {ArrowKind::wiring, pb::WIRING}}));

constexpr std::array<std::string_view, pb::ArrowKind_ARRAYSIZE> kArrowKindNames = {"message", "flow",
                                                                                   "wiring"};

/// Reads the records of a filter's window in order, and reports progress.
template <class Record, class Filter>
class EventScan : public Scan {
 protected:
  EventScan(const ServedTrace& served, Executor& executor, const Filter& filter,
            const std::vector<RecordTable<Record>>& shards)
      : trace_(*served.trace),
        filter_(filter),
        selected_(served, filter.selection()),
        executor_(executor),
        window_(window_of(filter.window())),
        records_(merged(shards, window_)) {}

  /// Null at the end. The record holds until the next call.
  const Record* next_record() {
    const Record* record = records_.next();
    if (record != nullptr && ++count_ % 65536 == 0) {
      const Interval whole = trace_.manifest().extent;
      const auto first = static_cast<double>(std::max(window_.begin, whole.begin));
      const auto last = static_cast<double>(std::min(window_.end, whole.end));
      executor_.progress("listing",
                         (static_cast<double>(record->extent().begin) - first) / (last - first + 1));
    }
    return record;
  }

  const Trace& trace_;
  const Filter& filter_;
  const PlaceFilter selected_;

 private:
  Executor& executor_;
  Interval window_;
  Merged<Record, TableCursor<Record>> records_;
  std::uint64_t count_ = 0;
};

ArrowKind listed_kind(const Message& arrow) { return is_flow(arrow.kind) ? ArrowKind::flow : arrow.kind; }

bool wants_kind(const pb::MessagesRequest& filter, ArrowKind kind) {
  if (filter.kinds().empty()) return kind != ArrowKind::flow;
  return std::ranges::count(filter.kinds(), static_cast<int>(kind)) > 0;
}

std::vector<RecordTable<Message>> arrow_shards(const Trace& trace, const pb::MessagesRequest& filter) {
  std::vector<RecordTable<Message>> shards;
  if (wants_kind(filter, ArrowKind::message) || wants_kind(filter, ArrowKind::wiring))
    shards = trace.messages();
  if (wants_kind(filter, ArrowKind::flow))
    shards.insert(shards.end(), trace.flows().begin(), trace.flows().end());
  return shards;
}

class MessageScan final : public EventScan<Message, pb::MessagesRequest> {
 public:
  MessageScan(const ServedTrace& served, Executor& executor, const pb::MessagesRequest& filter)
      : EventScan(served, executor, filter, arrow_shards(*served.trace, filter)) {
    const auto filter_of = [&](const pb::MessagesRequest::Call& call) {
      return CallFilter(trace_, call.track(), call.context(), {call.begin_ns(), call.end_ns()});
    };
    if (filter.has_sent_in()) sent_in_.emplace(filter_of(filter.sent_in()));
    if (filter.has_received_in()) received_in_.emplace(filter_of(filter.received_in()));
  }

  const TableSpec& table() const override { return tables::kMessages; }
  bool next(RowWriter& row) override {
    while (const Message* message = next_record()) {
      if (!passes(*message)) continue;
      row.cells(id_or_null(message->from.process), id_or_null(message->to.process),
                id_or_null(message->from.track), id_or_null(message->to.track), message->from.time,
                message->to.time, message->bytes, number_or_null(message->tag),
                kArrowKindNames[static_cast<std::size_t>(listed_kind(*message)) % kArrowKindNames.size()],
                text_or_null(trace_.text(message->label)));
      return true;
    }
    return false;
  }

 private:
  bool passes(const Message& message) const {
    const bool from = selected_(message.from.process, message.from.track);
    const bool to = selected_(message.to.process, message.to.track);
    return (filter_.both_ends() ? from && to : from || to) && wants_kind(filter_, listed_kind(message)) &&
           (!sent_in_ || sent_in_->sends(message)) && (!received_in_ || received_in_->receives(message));
  }

  std::optional<CallFilter> sent_in_;
  std::optional<CallFilter> received_in_;
};

class CollectiveScan final : public EventScan<Collective, pb::CollectivesRequest> {
 public:
  CollectiveScan(const ServedTrace& served, Executor& executor, const pb::CollectivesRequest& filter)
      : EventScan(served, executor, filter, served.trace->collectives()) {}

  const TableSpec& table() const override {
    return filter_.each_member() ? tables::kCollectiveMembers : tables::kCollectives;
  }
  bool next(RowWriter& row) override { return filter_.each_member() ? next_member(row) : next_whole(row); }

 private:
  bool next_whole(RowWriter& row) {
    while (const Collective* collective = next_record()) {
      if (!selected_(trace_, *collective)) continue;
      write(row, *collective);
      return true;
    }
    return false;
  }

  bool next_member(RowWriter& row) {
    for (CollectiveMember member;;) {
      while (!members_.next(member)) {
        current_ = next_record();
        if (current_ == nullptr) return false;
        members_ = trace_.members(*current_);
      }
      if (!selected_(member.process, member.track)) continue;
      write(row, *current_);
      row.cells(id_or_null(member.process), id_or_null(member.track), member.begin, member.end,
                member.bytes_sent, member.bytes_received);
      return true;
    }
  }

  void write(RowWriter& row, const Collective& collective) const {
    row.cells(name_of(collective.kind), trace_.text(collective.communicator_name),
              id_or_null(collective.root), collective.member_count, collective.begin, collective.end,
              collective.bytes, collective.sequence);
  }

  const Collective* current_ = nullptr;
  CheckedDecoder<CollectiveMember> members_;
};

class MarkerScan final : public EventScan<Marker, pb::MarkersRequest> {
 public:
  MarkerScan(const ServedTrace& served, Executor& executor, const pb::MarkersRequest& filter)
      : EventScan(served, executor, filter, served.trace->markers()),
        matches_(filter.name()),
        attributes_(trace_) {}

  const TableSpec& table() const override { return tables::kMarkers; }
  bool next(RowWriter& row) override {
    while (const Marker* marker = next_record()) {
      if (!selected_(*marker) || !matches_(trace_.text(marker->name))) continue;
      const std::string attributes =
          marker->attributes == UINT64_MAX
              ? ""
              : with_unique_keys(std::string(attributes_.get(marker->writer, marker->attributes)));
      row.cells(marker->time, trace_.text(marker->name), id_or_null(marker->process),
                id_or_null(marker->track), text_or_null(attributes));
      return true;
    }
    return false;
  }

 private:
  Matcher matches_;
  AttributeReader attributes_;
};

}  // namespace

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::MessagesRequest& filter) {
  return std::make_unique<MessageScan>(served, executor, filter);
}

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor,
                           const pb::CollectivesRequest& filter) {
  return std::make_unique<CollectiveScan>(served, executor, filter);
}

std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::MarkersRequest& filter) {
  return std::make_unique<MarkerScan>(served, executor, filter);
}

void answer(Query& query, const pb::MessagesRequest& request) { answer_with_listing(query, request); }
void answer(Query& query, const pb::CollectivesRequest& request) { answer_with_listing(query, request); }
void answer(Query& query, const pb::MarkersRequest& request) { answer_with_listing(query, request); }

}  // namespace rankscope
