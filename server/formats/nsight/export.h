#pragma once

#include "server/formats/database/rows_by_key.h"
#include "server/formats/database/timeline.h"

namespace rankscope::nsight {

using database::AttributeList;
using database::Columns;
using database::EventTable;
using database::Function;
using database::Process;
using database::Row;
using database::RowEvent;
using database::SlotKind;
using database::Strings;
using database::TableVisitor;
using database::Timeline;
using database::TraceDatabase;

/// A `globalTid` has the tid in its low 24 bits, the pid in the next 24 and a machine's number above.
struct GlobalId {
  std::int64_t bits = 0;

  std::int64_t tid() const { return bits & 0xffffff; }
  std::int64_t pid() const { return process_key() & 0xffffff; }
  std::int64_t process_key() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(bits) >> 24);
  }
};

inline GlobalId global_id(const Row& row, int column) { return {row.integer(column).value_or(0)}; }

inline Strings strings_of(TraceDatabase& database) { return {database, "StringIds", {"value"}}; }

/// The export that is being read, and where it goes.
struct Export {
  TraceDatabase& database;
  Timeline& timeline;
  TraceSink& sink;
  Strings strings = strings_of(database);
  std::set<std::string, std::less<>> tables_read;

  Process& process(GlobalId id) { return timeline.process(id.process_key()); }
  /// For tables of events, so that it is known which were skipped.
  void for_each(std::string_view table, const Columns& columns,
                const std::function<void(const Row&)>& visit) {
    tables_read.emplace(table);
    database.for_each(table, columns, visit);
  }
  void for_each(const EventTable& table, const database::EventVisitor& visit) {
    tables_read.insert(table.name);
    timeline.for_each(table, visit);
  }
};

}  // namespace rankscope::nsight
