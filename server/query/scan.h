#pragma once

#include <memory>

#include "server/query/table_writer.h"

namespace rankscope {

namespace pb {
class CollectivesRequest;
class CountersRequest;
class MarkersRequest;
class MessagesRequest;
class SlotsRequest;
class TracksRequest;
}  // namespace pb

/// The rows of a stored table that pass a filter, in the order of its listing. It reads straight from the
/// store, and only as far as it is asked. Not thread-safe.
class Scan {
 public:
  virtual ~Scan() = default;

  virtual const TableSpec& table() const = 0;
  /// Gives `row` the values of the next row. False at the end.
  virtual bool next(RowWriter& row) = 0;
};

/// The filter is a request, whose `limit` is left to the caller. The executor hears of progress, and can
/// cancel. All three arguments must outlive the scan.
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor,
                           const pb::CollectivesRequest& filter);
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::CountersRequest& filter);
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::MarkersRequest& filter);
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::MessagesRequest& filter);
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::SlotsRequest& filter);
std::unique_ptr<Scan> scan(const ServedTrace& served, Executor& executor, const pb::TracksRequest& filter);

/// Answers with the rows of a scan. A listing costs what it returns, and the client sets its pace, so the
/// front rank does it alone.
template <class Request>
void answer_with_listing(Query& query, const Request& request) {
  const std::unique_ptr<Scan> rows = scan(query.served(), query.executor(), request);
  TableWriter table(query, rows->table(), limit_of(request));
  while (!table.full() && rows->next(table)) table.end_row();
  table.finish();
}

}  // namespace rankscope
