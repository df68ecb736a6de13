// Statements on seeded random runs, held against a plain database that is filled from the listings.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <catch2/catch.hpp>
#include <set>
#include <sstream>

#include "proto/rankscope.pb.h"
#include "server/base/sqlite/sqlite.h"
#include "tests/server/query/random_run.h"

namespace rankscope::testing {
namespace {

using Words = std::vector<std::string>;

struct Listed {
  std::string table;
  Words times;
  Words numbers;
  std::string name;  ///< Its column of text.
  std::function<void(pb::Request&, const pb::Window&, const pb::Selection&)> ask;

  Words columns() const {
    Words all = times;
    all.insert(all.end(), numbers.begin(), numbers.end());
    all.push_back(name);
    return all;
  }
};

template <class Body>
auto asking(Body* (pb::Request::*body)(), void (*amend)(Body&) = nullptr) {
  return [=](pb::Request& request, const pb::Window& window, const pb::Selection& selection) {
    Body& asked = *(request.*body)();
    *asked.mutable_selection() = selection;
    if constexpr (requires { asked.window(); }) *asked.mutable_window() = window;
    if (amend != nullptr) amend(asked);
  };
}

const std::vector<Listed> kListed = {
    {"slots", {"begin_ns", "end_ns"}, {"track", "depth"}, "function", asking(&pb::Request::mutable_slots)},
    {"tracks", {"begin_ns"}, {"track", "process"}, "name", asking(&pb::Request::mutable_tracks)},
    {"messages",
     {"send_ns", "receive_ns"},
     {"from_track", "to_process", "tag"},
     "kind",
     asking(&pb::Request::mutable_messages)},
    {"collectives",
     {"begin_ns", "end_ns"},
     {"sequence"},
     "operation",
     asking(&pb::Request::mutable_collectives)},
    {"members",
     {"begin_ns", "end_ns", "member_begin_ns", "member_end_ns"},
     {"track", "process"},
     "operation",
     asking<pb::CollectivesRequest>(&pb::Request::mutable_collectives,
                                    [](auto& asked) { asked.set_each_member(true); })},
    {"counters", {}, {"counter", "samples"}, "name", asking(&pb::Request::mutable_counters)},
    {"counter_values",
     {"time_ns"},
     {"counter"},
     "name",
     asking<pb::CountersRequest>(&pb::Request::mutable_counters,
                                 [](auto& asked) { asked.set_form(pb::CountersRequest::VALUES); })},
    {"markers", {"time_ns"}, {"track", "process"}, "name", asking(&pb::Request::mutable_markers)},
};

/// A server and its twin, for one window and selection.
class Twins {
 public:
  Twins(LocalServer& server, RandomRun& run, bool whole) : server_(server), run_(run) {
    if (!whole) {
      const Interval window = run.window();
      scope_.mutable_window()->set_from_ns(window.begin);
      scope_.mutable_window()->set_to_ns(window.end);
      const bool by_process = run.between(0, 1) == 0;
      pb::Selection& selection = *scope_.mutable_selection();
      pb::Range& range = by_process ? *selection.add_processes() : *selection.add_tracks();
      range.set_first(run.between(0, (by_process ? run.processes : run.tracks.size()) - 1));
      range.set_last(range.first() + run.between(0, 2));
    }
    for (const Listed& listed : kListed) copy(listed);
    plain_.execute(
        "ALTER TABLE slots ADD process INTEGER;"
        "UPDATE slots SET process = (SELECT process FROM tracks WHERE tracks.track = slots.track)");
  }

  /// Each row as its values, joined by spaces. The columns must be named so that they are in order.
  Words served(const std::string& statement, const std::string& each_process = "") {
    pb::Request request;
    *request.mutable_sql() = scope_;
    request.mutable_sql()->set_statement(statement);
    request.mutable_sql()->set_each_process(each_process);
    Words lines;
    for (const Record& record : server_.table(request)) {
      std::string& line = lines.emplace_back();
      for (const auto& [column, value] : record) line += value.text + " ";
    }
    return lines;
  }

  Words plain(const std::string& statement, int columns) {
    Words lines;
    for (sqlite::Statement rows = plain_.prepare(statement); rows.step();) {
      std::string& line = lines.emplace_back();
      for (int column = 0; column < columns; ++column)
        line.append(rows.type(column) == sqlite::Type::null ? "null" : rows.text(column)).append(" ");
    }
    return lines;
  }

  /// `rows` has {0} before each column that a condition is about. With a plus there, no index can be used.
  void check(const std::string& values, const std::string& rows) {
    const auto statement = [&](std::string_view prefix) {
      return fmt::format("SELECT count(*) AS a, sum(({}) % 1000003) AS b FROM {}", values,
                         fmt::format(fmt::runtime(rows), prefix));
    };
    CAPTURE(statement(""), scope_.window().from_ns(), scope_.window().to_ns());
    const Words expected = plain(statement(""), 2);
    REQUIRE(served(statement("")) == expected);
    REQUIRE(served(statement("+")) == expected);
  }

  std::string condition(const Listed& listed, int depth = 0) {
    if (depth < 2 && run_.between(0, 2) > depth) {
      const std::string first = condition(listed, depth + 1);
      const std::string joint = pick({"AND", "AND", "OR"});
      return fmt::format("({} {} {})", first, joint, condition(listed, depth + 1));
    }
    const Time kind = run_.between(listed.times.empty() ? 3 : 0, 5);
    if (kind == 5) {
      return "{0}" + listed.name + " " +
             pick({"= 'rare'", "= 'solve'", "= 'load'", "= 'none'", "= NULL",
                   "IN ('rare', 'zone', 'work', NULL)", "IN ('apply', 3)", "LIKE 'mpi%'", "LIKE '%O_K'",
                   "GLOB '*a*'", "= 'SOLVE' COLLATE NOCASE", "> 'm'", "!= 'solve'",
                   "COLLATE NOCASE IN ('ZONE', 'Load')"});
    }
    const std::string column = "{0}" + pick(kind < 3 ? listed.times : listed.numbers);
    const Interval two = kind < 3 ? run_.window() : Interval{run_.between(-1, 2), run_.between(1, 4)};
    const std::string fraction = pick({"", "", "", ".5", ".0"});
    switch (run_.between(0, 7)) {
      case 0:
        return fmt::format("{} BETWEEN {} AND {}{}", column, two.begin, two.end, fraction);
      case 1:
        return fmt::format("{} IN ({}, {}{}, NULL)", column, two.begin, two.end, fraction);
      case 2:
        return column + pick({" < 1e300", " > -9223372036854775808", " < 'a'", " >= 9223372036854775807"});
      default:
        return fmt::format("{} {} {}{}", column, pick({"=", "<", "<=", ">", ">="}), two.begin, fraction);
    }
  }

 private:
  std::string pick(const Words& words) { return words[run_.between(0, std::ssize(words) - 1)]; }

  void copy(const Listed& listed) {
    pb::Request request;
    listed.ask(request, scope_.window(), scope_.selection());
    Words numbers = listed.columns();
    numbers.pop_back();
    std::string script = fmt::format("CREATE TABLE {}({} INTEGER, {} TEXT); BEGIN;", listed.table,
                                     fmt::join(numbers, " INTEGER, "), listed.name);
    for (const Record& record : server_.table(request)) {
      script += "INSERT INTO " + listed.table + " VALUES (";
      for (const std::string& column : numbers) script += record.at(column).text + ",";
      script += "'" + record.at(listed.name).text + "');";
    }
    plain_.execute(script + "COMMIT");
  }

  LocalServer& server_;
  RandomRun& run_;
  pb::SqlRequest scope_;
  sqlite::Database plain_ = sqlite::Database::scratch("");
};

/// One number that depends on all columns.
std::string mixed(const Listed& listed) {
  Words columns = listed.columns();
  columns.back() = fmt::format("unicode({0}) * length({0})", listed.name);
  std::string sum = "0";
  for (const std::string& column : columns) sum = fmt::format("({}) % 999983 * 31 + {}", sum, column);
  return sum;
}

void check_tables(Twins& twins) {
  for (Listed listed : kListed) {
    if (listed.table == "slots") listed.numbers.emplace_back("process");
    const std::string in_order =
        fmt::format("SELECT group_concat({}) AS a FROM {}", mixed(listed), listed.table);
    CAPTURE(listed.table);
    REQUIRE((twins.served(in_order) == twins.plain(in_order, 1)));
    for (int round = listed.table == "slots" ? 16 : 6; round > 0; --round)
      twins.check(mixed(listed), listed.table + " WHERE " + twins.condition(listed));
  }
}

void check_joins_and_orders(Twins& twins) {
  twins.check("s.begin_ns + m.time_ns",
              "(SELECT * FROM markers LIMIT 5) m CROSS JOIN slots s ON {0}s.track = m.track "
              "AND {0}s.begin_ns <= m.time_ns AND {0}s.end_ns > m.time_ns");
  twins.check("c.sequence + m.track", "collectives c JOIN members m ON {0}m.begin_ns = {0}c.begin_ns");
  twins.check("coalesce(t.track, 7) + coalesce(m.send_ns, 9)",
              "tracks t FULL JOIN messages m ON {0}m.from_track = t.track AND m.tag = 1 AND {0}m.send_ns > "
              "t.begin_ns");
  for (const std::string order : {"track, begin_ns", "process, track, begin_ns", "begin_ns", "track DESC"}) {
    const std::string statement = fmt::format(
        "SELECT group_concat({0}) AS a FROM (SELECT * FROM slots WHERE track IN (2, 0, 1) ORDER BY {1} LIMIT "
        "1e9)",
        order == "track DESC" ? "track" : "begin_ns", order);
    CAPTURE(order);
    REQUIRE((twins.served(statement) == twins.plain(statement, 1)));
  }
}

void check_each_process(Twins& twins, bool whole) {
  REQUIRE(twins.served("SELECT process AS a, function AS b, n AS c FROM parts",
                       "SELECT function, count(*) AS n FROM slots GROUP BY 1 ORDER BY 1") ==
          twins.plain("SELECT process, function, count(*) FROM slots GROUP BY 1, 2 ORDER BY 1, 2", 3));
  for (const Listed& listed : kListed) {
    // Of a selection, the parts lack the messages that leave it.
    if (listed.table == "collectives" || (listed.table == "messages" && !whole)) continue;
    const std::string sums =
        fmt::format("SELECT count(*) AS a, sum({}) AS b FROM {}", mixed(listed), listed.table);
    CAPTURE(sums);
    REQUIRE(twins.served("SELECT sum(a) AS a, sum(b) AS b FROM parts", sums) == twins.plain(sums, 2));
  }
}

/// The callers follow from the order and the depths of the whole listing.
void check_parents(Twins& twins) {
  const Words rows =
      twins.served("SELECT depth AS a, id AS b, function AS c, parent_id AS d, parent AS e FROM slots");
  std::vector<std::string> stack{"null null "};
  std::set<std::string> ids;
  for (const std::string& row : rows) {
    std::istringstream words(row);
    std::size_t depth = 0;
    std::string id;
    std::string function;
    words >> depth >> id >> function;
    stack.resize(depth + 1);
    if (!row.ends_with(" " + stack.back()) || !ids.insert(id).second) FAIL(row << "under " << stack.back());
    stack.push_back(fmt::format("{} {} ", id, function));
  }
}

/// Ids and callers must be the same whichever rows the index passes over.
void check_ids(Twins& twins) {
  for (int round = 0; round < 6; ++round) {
    const std::string rows = "SELECT sum(id % 9973) AS a, sum(parent_id % 9973) AS b FROM slots WHERE " +
                             twins.condition(kListed[0]);
    CAPTURE(rows);
    REQUIRE(twins.served(fmt::format(fmt::runtime(rows), "")) ==
            twins.served(fmt::format(fmt::runtime(rows), "+")));
  }
  REQUIRE(twins.served("SELECT count(*) AS a FROM slots c CROSS JOIN slots p ON p.id = c.parent_id "
                       "WHERE c.id % 31 = 0 AND p.function = c.parent") ==
          twins.served("SELECT count(*) AS a FROM slots WHERE id % 31 = 0 AND depth > 0"));
}

}  // namespace

TEST_CASE("statements agree with a plain database of the listings") {
  const unsigned seed = GENERATE(range(0U, 8U));
  const int ranks = seed % 2 == 0 ? 1 : 3;
  CAPTURE(seed, ranks);
  RandomRun run(seed, seed % 8 < 6    ? RandomRun::Form::calls
                      : seed % 8 == 6 ? RandomRun::Form::samples
                                      : RandomRun::Form::mapped_samples);
  ServerSetup setup = run.setup(ranks, 2);
  setup.options = {};
  LocalServer server({"/random"}, setup);
  for (const bool whole : {true, false}) {
    Twins twins(server, run, whole);
    check_tables(twins);
    check_joins_and_orders(twins);
    check_each_process(twins, whole);
    if (!whole) continue;
    check_parents(twins);
    check_ids(twins);
  }
}

}  // namespace rankscope::testing
