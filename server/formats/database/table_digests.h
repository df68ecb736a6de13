#pragma once

#include <map>

#include "server/formats/database/event_table.h"
#include "server/model/reader.h"

/// The stripes of a database are ranges of row ids, in one table of events after another. The digest after
/// the last lists the tables. Damage may hide other rows from a search than from a pass over the table, so
/// the digests count only if none has met any, and they hold every row.
namespace rankscope::database {

struct TableStripes {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t rows = 0;
};

/// `list_tables` must give every piece the same tables.
void digest_tables(TraceDatabase& database, const std::function<void(const TableVisitor&)>& list_tables,
                   Piece piece, DigestSink& sink);

/// Gives the events of tables from the sink's digests, or else from the database.
class EventSource {
 public:
  EventSource(TraceDatabase& database, ParserSink& sink);

  /// In the order of the rows.
  void for_each(const EventTable& table, AttributeList& attributes, const EventVisitor& visit) const;

 private:
  TraceDatabase& database_;
  ParserSink& sink_;
  std::map<std::string, TableStripes> stripes_;
};

}  // namespace rankscope::database
