#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "server/formats/database/rows_by_key.h"
#include "tests/server/formats/database/database_writer.h"

namespace rankscope::database {
namespace {

using testing::ScratchFolder;

struct Opened {
  explicit Opened(const std::string& bytes) : input(folder.write("a 100%?#.db", bytes)) {}

  std::vector<std::int64_t> values_of(std::string_view table) {
    std::vector<std::int64_t> values;
    database.for_each(table, {"value"},
                      [&](const Row& row) { values.push_back(row.integer(0).value_or(-1)); });
    return values;
  }

  ScratchFolder folder;
  InputStream input;
  TraceDatabase database{input};
};

TEST_CASE("what a file lacks is empty, its views are not run, and nothing is written beside it") {
  Opened file(
      bytes_of("CREATE TABLE `odd``name`(other); INSERT INTO `odd``name` VALUES (1);"
               "CREATE VIEW endless AS WITH RECURSIVE n(value) AS (SELECT 1 UNION ALL SELECT value "
               "FROM n) SELECT * FROM n"));
  CHECK(file.values_of("odd`name") == std::vector<std::int64_t>{-1});
  CHECK(file.values_of("absent").empty());
  CHECK(file.values_of("endless").empty());
  CHECK(file.database.damage().empty());
  CHECK(std::distance(std::filesystem::directory_iterator(file.folder.path()), {}) == 1);
}

TEST_CASE("a damaged page costs little more than its own rows") {
  constexpr int kRows = 5000;
  std::string bytes =
      bytes_of("CREATE TABLE t(value);" + with_numbers(kRows) + "INSERT INTO t SELECT i FROM numbers");
  bytes.replace(20 * kTestPageBytes, kTestPageBytes, kTestPageBytes, '\0');
  Opened file(bytes);
  const auto values = file.values_of("t");
  CHECK(values.size() < kRows);
  CHECK(values.size() > kRows - 200);
  CHECK(values.back() == kRows);
  CHECK(std::ranges::adjacent_find(values, std::greater_equal()) == values.end());
  CHECK_THAT(file.database.damage(), Catch::Contains("table t of") && Catch::Contains("after row"));
}

TEST_CASE("a row that a cut has torn is not read") {
  constexpr std::int64_t kValue = 0x0101010101010101;
  const std::string bytes = bytes_of("CREATE TABLE t(value);" + with_numbers(400) +
                                     fmt::format("INSERT INTO t SELECT {} FROM numbers", kValue));
  for (std::size_t cut = 6 * kTestPageBytes + 200; cut < 6 * kTestPageBytes + 480; cut += 7) {
    const auto values = Opened(bytes.substr(0, cut)).values_of("t");
    CHECK(values.size() > 100);
    CHECK(std::ranges::count(values, kValue) == std::ssize(values));
  }
}

TEST_CASE("rows by key agree with a multimap") {
  const auto seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const bool is_row_id = seed % 3 == 0;
  const bool is_sorted = seed % 3 != 2;
  std::string sql = fmt::format("CREATE TABLE t(key INTEGER {}, value);", is_row_id ? "PRIMARY KEY" : "");
  std::multimap<std::int64_t, std::int64_t> expected;
  std::int64_t key = -20;
  for (int value = 0; value < 400; ++value) {
    const auto number = static_cast<std::int64_t>(random() % 600);
    key = is_sorted ? key + number % 3 + (is_row_id ? 1 : 0) + (number < 10 ? 50 : 0) : number;
    sql += fmt::format("INSERT INTO t VALUES ({}, {});", key, value);
    if (!is_row_id && value % 50 == 0) sql += "INSERT INTO t VALUES (NULL, -1);";
    expected.emplace(key, value);
  }
  Opened file(bytes_of(sql));
  RowsByKey rows(file.database, "t", "key", {"value"});
  CHECK(rows.first(std::nullopt) == nullptr);
  key = -30;
  for (int i = 0; i < 600; ++i) {
    key = random() % 20 == 0 ? static_cast<std::int64_t>(random() % 1300) - 30
                             : key + static_cast<std::int64_t>(random() % 4) - 1;
    const std::size_t most = 1 + random() % 4;
    std::vector<std::int64_t> wanted;
    for (auto [at, end] = expected.equal_range(key); at != end && wanted.size() < most; ++at)
      wanted.push_back(at->second);
    std::vector<std::int64_t> found;
    for (const Row* row = rows.first(key); row != nullptr; row = found.size() < most ? rows.next() : nullptr)
      found.push_back(row->integer(0).value_or(-1));
    REQUIRE(found == wanted);
  }
}

TEST_CASE("a string is the first column that is not empty, whatever was looked up before") {
  Opened file(
      bytes_of("CREATE TABLE s(id INTEGER PRIMARY KEY, a, b);"
               "INSERT INTO s VALUES (1, 'x', 'y'), (4097, '', 'z'), (3, '', NULL)"));
  Strings strings(file.database, "s", {"a", "b"});
  for (int round = 0; round < 2; ++round) {
    CHECK(strings.find(1) == "x");
    CHECK(strings.find(4097) == "z");
    CHECK(strings.find(3) == "");
    CHECK(!strings.find(2));
  }
}

}  // namespace
}  // namespace rankscope::database
