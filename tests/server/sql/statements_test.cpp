// What single statements give, and what they are refused.
#include <catch2/catch.hpp>

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "tests/serving/sample_run.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

using Catch::Contains;
using Texts = std::vector<std::string>;

pb::Request sql_request(const std::string& statement, const std::string& each_process = "") {
  pb::Request request;
  request.mutable_sql()->set_statement(statement);
  request.mutable_sql()->set_each_process(each_process);
  return request;
}

Texts column_x(LocalServer& server, const std::string& statement, const std::string& each_process = "") {
  return lines_of(server.table(sql_request(statement, each_process)), {"x"});
}

std::string refusal(LocalServer& server, ErrorCode code, const std::string& statement,
                    const std::string& each_process = "") {
  try {
    server.ask(sql_request(statement, each_process));
  } catch (const Error& error) {
    CHECK(error.code() == code);
    return error.what();
  }
  return "answered";
}

std::string counting_to(int count) {
  return fmt::format("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) ", count);
}

}  // namespace

TEST_CASE("the tables of the sample run") {
  LocalServer server({kSampleName}, sample_run());
  CHECK(column_x(server, "SELECT attributes ->> 'iteration' AS x FROM slots WHERE attributes NOT NULL") ==
        Texts{"0", "100", "200", "300", "400", "500"});
  CHECK(column_x(server,
                 "SELECT DISTINCT format('%d %s %s %d', process, parent, role, duration_ns) AS x FROM slots "
                 "WHERE function REGEXP '^MPI_(S|R)'") == Texts{"0 main send 200", "1 main receive 680"});
  CHECK(column_x(server, "SELECT format('%d %d %s %d', process, rank, host, tracks) AS x FROM processes") ==
        Texts{"0 0 node 1", "1 1 node 1"});
  CHECK(column_x(server,
                 "SELECT category || ' ' || count(*) AS x FROM slots JOIN functions USING (function) "
                 "GROUP BY category") == Texts{"communication 606", "compute 602"});
  CHECK(column_x(server, "SELECT DISTINCT key AS x FROM markers, json_each(attributes)") == Texts{"ok"});
  CHECK(column_x(server, "SELECT count(*) AS x FROM slots WHERE track = '1' AND depth < '1'") == Texts{"1"});
  CHECK(column_x(server, "SELECT count(*) AS x FROM launches; -- A flow is no launch.") == Texts{"0"});
}

TEST_CASE("conditions go to the index") {
  LocalServer server({kSampleName}, sample_run());
  const auto plan = [&](const std::string& statement) {
    std::string text;
    for (const Record& step : server.table(sql_request("EXPLAIN QUERY PLAN " + statement)))
      text += step.at("detail").text + "\n";
    return text;
  };
  const std::string some = plan(
      "SELECT * FROM slots WHERE track = 1 AND process < 3 AND function IN ('a', 'b') AND end_ns > 5 "
      "ORDER BY track, begin_ns");
  for (const char* condition : {"track=", "process<", "function=", "end_ns>"})
    CHECK_THAT(some, Contains(condition));
  for (const std::string form : {"like", "glob", "regexp"})
    CHECK_THAT(plan("SELECT * FROM slots WHERE function " + form + " 'a'"), Contains("function:" + form));
  CHECK_THAT(plan("SELECT track, count(*) FROM slots GROUP BY track"), !Contains("B-TREE"));
  CHECK_THAT(plan("SELECT * FROM slots WHERE +track = 1"), !Contains("track="));
  CHECK_THAT(plan("SELECT * FROM slots c JOIN slots p ON p.id = c.parent_id"), Contains("id="));
  CHECK_THAT(plan("SELECT * FROM messages WHERE send_ns < 7"), Contains("send_ns<"));
}

TEST_CASE("what has no process is a part of its own") {
  const auto script = [](std::size_t /*part*/, TraceSink& sink) {
    const TrackRef track = sink.add_track({.process = sink.add_process({.rank = 4})}, Arrival::in_order);
    sink.enter(track, 0, sink.function("caf\xe9"));
    sink.leave(track, 10);
    sink.set_counter(sink.add_counter({.name = "power"}), 5, 1.5);
  };
  LocalServer server({"/script"}, {.ranks = 3, .script = script});
  const std::string parts = "SELECT quote(process) || ' ' || n AS x FROM parts";
  CHECK(column_x(server, parts, "SELECT count(*) AS n FROM counter_values") == Texts{"4 0", "NULL 1"});
  CHECK(column_x(server, parts, "SELECT count(*) AS n FROM slots") == Texts{"4 1"});
  // A name is compared as it is shown.
  CHECK(column_x(server,
                 "SELECT function AS x FROM slots JOIN functions USING (function) WHERE function = 'café'") ==
        Texts{"café"});
}

TEST_CASE("a statement can only read") {
  const ScratchFolder folder;
  const std::string file = folder.path() / "file";
  LocalServer server({kSampleName}, sample_run());
  for (const std::string& statement : Texts{
           "ATTACH '" + file + "' AS other", "VACUUM INTO '" + file + "'", "VACUUM", "PRAGMA temp_store = 2",
           "SELECT * FROM pragma_database_list", "SELECT load_extension('" + file + "')",
           "SELECT fts3_tokenizer('simple')", "CREATE TABLE t(x)", "CREATE TEMP VIEW v AS SELECT 1",
           "DELETE FROM slots", "INSERT INTO tracks(track) VALUES (1) RETURNING 1", "BEGIN", "ANALYZE"}) {
    CAPTURE(statement);
    CHECK_THAT(refusal(server, ErrorCode::bad_request, statement), Contains("can only read"));
    CHECK_THAT(refusal(server, ErrorCode::bad_request, "SELECT * FROM parts", statement),
               Contains("--each-process: a statement can only read"));
  }
  CHECK_THAT(refusal(server, ErrorCode::bad_request, "DELETE FROM parts RETURNING 1", "SELECT 1"),
             Contains("can only read"));
  CHECK_THAT(refusal(server, ErrorCode::bad_request, "SELECT 1; VACUUM INTO '" + file + "'"),
             Contains("a second statement follows the first (line 1, column 11)"));
  CHECK_THAT(refusal(server, ErrorCode::bad_request, "SELECT writefile('" + file + "', 1)"),
             Contains("no such function"));
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a mistake is answered with its place and the names that exist") {
  LocalServer server({kSampleName}, sample_run());
  const auto mistake = [&](const std::string& statement, const std::string& each_process = "") {
    return refusal(server, ErrorCode::bad_request, statement, each_process);
  };
  CHECK(mistake("SELECT name,\n  'é', tim FROM markers") ==
        "no such column: tim (line 2, column 8); markers has time_ns, name, process, track, attributes");
  CHECK_THAT(mistake("SELECT * FROM slot"), Contains("(line 1, column 15); the tables are slots, tracks, "));
  CHECK_THAT(mistake("SELECT * FORM slots"), Contains("syntax error (line 1, column 10)"));
  CHECK_THAT(mistake("SELECT * FROM slots WHERE "), Contains("incomplete input (line 1, column 26)"));
  CHECK_THAT(mistake("SELECT * FROM slots WHERE function = \"solve\""), Contains("single quotes"));
  CHECK_THAT(mistake("SELECT * FROM parts"), Contains("--each-process"));
  CHECK_THAT(mistake("SELECT m FROM parts", "SELECT 1 AS n"), Contains("parts has process, n"));
  CHECK_THAT(mistake("SELECT 1", "SELECT 1"), Contains("add FROM parts"));
  CHECK_THAT(mistake("SELECT * FROM parts", "SELECT count(*) FROM Collectives"), Contains("members"));
  CHECK_THAT(mistake("SELECT * FROM parts", "SELECT function ->> 'a' FROM slots"),
             Contains("--each-process: malformed JSON"));
  CHECK_THAT(mistake("SELECT * FROM slots WHERE function REGEXP '('"), Contains("malformed"));
  CHECK_THAT(mistake("SELECT * FROM slots WHERE track = ?"), Contains("parameters"));
  CHECK_THAT(mistake("SELECT x'00' AS b"), Contains("hex()"));
  CHECK_THAT(mistake(" -- nothing\n;"), Contains("empty"));
}

TEST_CASE("temporary space and the rows of the parts are bounded") {
  const ScratchFolder cache;
  ServerSetup setup = sample_run();
  setup.options = {.memory_bytes = 256 << 10, .cache_dir = cache.path()};
  LocalServer server({kSampleName}, setup);
  const auto sorting = [](int rows) {
    return counting_to(rows) + "SELECT count(*) AS x FROM (SELECT format('%1000d', i) FROM n GROUP BY 1)";
  };
  CHECK_THAT(refusal(server, ErrorCode::limit, sorting(20000)), Contains("8.39 MB of temporary files"));
  CHECK_THAT(refusal(server, ErrorCode::limit, "SELECT * FROM parts", sorting(20000)), Contains("temporary"));
  CHECK(column_x(server, sorting(3000)) == Texts{"3000"});  // It spills, into the space that was given back.
  CHECK(std::distance(std::filesystem::directory_iterator(cache.path()), {}) == 1);

  CHECK_THAT(
      refusal(server, ErrorCode::limit, "SELECT * FROM parts", counting_to(1 << 30) + "SELECT i FROM n"),
      Contains("GROUP BY"));
  CHECK_THAT(refusal(server, ErrorCode::limit, "SELECT length(zeroblob(1e8))"), Contains("32 MB"));
}

TEST_CASE("long answers come in batches, and a limit ends an endless one") {
  LocalServer server({kSampleName}, {.ranks = 3, .threads = 2, .script = sample_run().script});
  pb::Request request = sql_request(counting_to(1 << 30) + "SELECT i, i, i, i FROM n");
  request.mutable_sql()->set_limit(40000);
  std::uint32_t rows = 0;
  for (const pb::Reply& reply : server.ask(request)) {
    CHECK(reply.table().rows() < 40000);
    CHECK(reply.table().columns(3).name() == "i:3");
    CHECK(reply.table().columns(3).integers(0) == rows + 1);
    rows += reply.table().rows();
  }
  CHECK(rows == 40000);
  CHECK(column_x(server, "SELECT sum(rowid = process * 30000 + i) AS x FROM parts",
                 counting_to(30000) + "SELECT i FROM n") == Texts{"60000"});
}

}  // namespace rankscope::testing
