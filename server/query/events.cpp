// Listings of messages, collectives and markers. The front rank merges them straight from the store's shards.
#include <array>

#include "proto/queries.pb.h"
#include "server/query/answers.h"
#include "server/query/call_filter.h"
#include "server/query/pattern.h"
#include "server/query/selection.h"
#include "server/query/table_writer.h"
#include "server/store/attributes.h"

namespace rankscope {
namespace {

constexpr std::array<std::string_view, 3> kArrowKindNames = {"message", "flow", "wiring"};

/// Offers `write` the records of a window in order, until the table is full, and then finishes it.
template <class Record, class Write>
void list_events(Query& query, const std::vector<RecordTable<Record>>& shards, Interval window,
                 TableWriter& table, Write write) {
  const Interval whole = query.trace().manifest().extent;
  const auto first = static_cast<double>(std::max(window.begin, whole.begin));
  const auto last = static_cast<double>(std::min(window.end, whole.end));
  auto records = merged(shards, window);
  for (std::uint64_t count = 1; !table.full(); ++count) {
    const Record* record = records.next();
    if (record == nullptr) break;
    write(*record);
    if (count % 65536 == 0)
      query.executor().progress("listing",
                                (static_cast<double>(record->extent().begin) - first) / (last - first + 1));
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::MessagesRequest& request) {
  const Trace& trace = query.trace();
  const PlaceFilter selected(query.served(), request.selection());
  const auto wanted = [&](ArrowKind kind) {
    if (request.kinds().empty()) return kind != ArrowKind::flow;
    return std::ranges::count(request.kinds(), static_cast<int>(kind)) > 0;
  };
  const auto filter_of = [&](bool given, const pb::MessagesRequest::Call& call) {
    return given ? std::optional(
                       CallFilter(trace, call.track(), call.context(), {call.begin_ns(), call.end_ns()}))
                 : std::nullopt;
  };
  const auto sent_in = filter_of(request.has_sent_in(), request.sent_in());
  const auto received_in = filter_of(request.has_received_in(), request.received_in());
  std::vector<RecordTable<Message>> shards;
  if (wanted(ArrowKind::message) || wanted(ArrowKind::wiring)) shards = trace.messages();
  if (wanted(ArrowKind::flow)) shards.insert(shards.end(), trace.flows().begin(), trace.flows().end());
  TableWriter table(query,
                    {{"from_process"},
                     {"to_process"},
                     {"from_track"},
                     {"to_track"},
                     {"send_ns", Kind::time},
                     {"receive_ns", Kind::time},
                     {"bytes", Kind::bytes},
                     {"tag"},
                     {"kind", Kind::text},
                     {"label", Kind::text}},
                    limited_by(request));
  list_events(query, shards, window_of(request.window()), table, [&](const Message& message) {
    const bool from = selected(message.from.process, message.from.track);
    const bool to = selected(message.to.process, message.to.track);
    if (!(request.both_ends() ? from && to : from || to) || !wanted(message.kind)) return;
    if ((sent_in && !sent_in->sends(message)) || (received_in && !received_in->receives(message))) return;
    table.row(id_or_null(message.from.process), id_or_null(message.to.process),
              id_or_null(message.from.track), id_or_null(message.to.track), message.from.time,
              message.to.time, message.bytes, number_or_null(message.tag),
              kArrowKindNames[static_cast<std::size_t>(message.kind) % kArrowKindNames.size()],
              text_or_null(trace.text(message.label)));
  });
}

void answer(Query& query, const pb::CollectivesRequest& request) {
  const Trace& trace = query.trace();
  const PlaceFilter selected(query.served(), request.selection());
  std::vector<ColumnSpec> columns = {{"operation", Kind::text},
                                     {"communicator", Kind::text},
                                     {"root"},
                                     {"members"},
                                     {"begin_ns", Kind::time},
                                     {"end_ns", Kind::time},
                                     {"bytes", Kind::bytes},
                                     {"sequence"}};
  if (request.each_member()) {
    columns.insert(columns.end(), {{"process"},
                                   {"track"},
                                   {"member_begin_ns", Kind::time},
                                   {"member_end_ns", Kind::time},
                                   {"bytes_sent", Kind::bytes},
                                   {"bytes_received", Kind::bytes}});
  }
  TableWriter table(query, columns, limited_by(request));
  list_events(query, trace.collectives(), window_of(request.window()), table,
              [&](const Collective& collective) {
                const auto write_whole = [&] {
                  table.cells(trace.text(collective.operation), trace.text(collective.communicator_name),
                              id_or_null(collective.root), collective.member_count, collective.begin,
                              collective.end, collective.bytes, collective.sequence);
                };
                if (!request.each_member()) {
                  if (!selected(trace, collective)) return;
                  write_whole();
                  table.end_row();
                  return;
                }
                auto members = trace.members(collective);
                for (CollectiveMember member; members.next(member);) {
                  if (!selected(member.process, member.track)) continue;
                  write_whole();
                  table.row(id_or_null(member.process), id_or_null(member.track), member.begin, member.end,
                            member.bytes_sent, member.bytes_received);
                }
              });
}

void answer(Query& query, const pb::MarkersRequest& request) {
  const Trace& trace = query.trace();
  const PlaceFilter selected(query.served(), request.selection());
  const Matcher matches(request.name());
  AttributeReader attributes(trace);
  TableWriter table(
      query,
      {{"time_ns", Kind::time}, {"name", Kind::text}, {"process"}, {"track"}, {"attributes", Kind::text}},
      limited_by(request));
  list_events(query, trace.markers(), window_of(request.window()), table, [&](const Marker& marker) {
    if (!selected(marker) || !matches(trace.text(marker.name))) return;
    table.row(
        marker.time, trace.text(marker.name), id_or_null(marker.process), id_or_null(marker.track),
        text_or_null(marker.attributes == UINT64_MAX ? std::string_view()
                                                     : attributes.get(marker.writer, marker.attributes)));
  });
}

}  // namespace rankscope
