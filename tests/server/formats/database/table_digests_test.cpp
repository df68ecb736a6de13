#include "server/formats/database/table_digests.h"

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/server/formats/database/database_writer.h"
#include "tests/server/formats/digest_shelf.h"

namespace rankscope::database {
namespace {

const std::string kSchema =
    "CREATE TABLE a(begin, end, number, name, payload); "
    "CREATE TABLE empty(begin); CREATE TABLE b(begin, end, number, name, payload);";

/// `next_id` gives the row id after another.
std::string random_rows(std::mt19937_64& random, std::string_view table, std::int64_t id,
                        const std::function<std::int64_t(std::int64_t)>& next_id) {
  const auto value = [&](const std::string& some) { return random() % 5 == 0 ? "NULL" : some; };
  const auto number = [&] {
    return value(std::to_string(static_cast<std::int64_t>(random()) >> random() % 64));
  };
  std::string sql;
  for (int row = 0; row < 400; ++row, id = next_id(id)) {
    sql += fmt::format(
        "INSERT INTO {}(rowid, begin, end, number, name, payload) VALUES ({}, {}, {}, {}, {}, {});", table,
        id, number(), number(), number(), value("'" + std::string(random() % 4, 'n') + "'"),
        random() % 9 == 0 ? "x'00ff'" : "NULL");
  }
  return sql;
}

/// The events of a file, with and without digests.
struct Readings {
  Readings(const std::string& bytes, std::uint32_t pieces, std::uint64_t stripe_bytes)
      : path(folder.write("a.db", bytes)) {
    plain = read(0, stripe_bytes);
    divided = read(pieces, stripe_bytes);
  }

  void list_tables(const TableVisitor& visit) {
    const Columns columns{"begin", "end", "name", "payload", "number"};
    const auto decode = [&](const Row& row, RowEvent& event, AttributeList& attributes) {
      ++decoded_rows;
      const std::int64_t number = row.integer_or_zero(4);
      event = {static_cast<RowEvent::Use>(std::uint64_t(number) % 6),
               static_cast<SlotKind>(std::uint64_t(number) % 7),
               row.integer(0),
               row.integer(1),
               number / 2,
               row.integer(4),
               number / 3,
               ~number};
      if (row.type(2) != sqlite::Type::null) event.name = row.text(2);
      event.payload = row.text(3);
      attributes.add_columns(columns, row, 4);
      return number % 11 != 1;
    };
    for (const char* table : {"a", "empty", "absent", "b"}) visit({table, columns, decode});
  }

  std::vector<std::string> read(std::uint32_t pieces, std::uint64_t stripe_bytes) {
    testing::DigestShelf shelf(pieces, stripe_bytes, [&](Piece piece, DigestSink& sink) {
      TraceDatabase own(path, "a.db", sink);
      digest_tables(
          own, [&](const TableVisitor& visit) { list_tables(visit); }, piece, sink);
    });
    decoded_rows = 0;
    TraceDatabase database(path, "a.db", shelf);
    const EventSource source(database, shelf);
    AttributeList attributes;
    std::vector<std::string> lines;
    const auto text = [](const auto& value) { return value ? fmt::format("{}", *value) : "null"; };
    list_tables([&](const EventTable& table) {
      source.for_each(table, attributes, [&](const RowEvent& event) {
        CHECK((event.payload.empty() || event.attributes == AttributesRef::none));
        const AttributesRef stored =
            event.attributes != AttributesRef::none ? event.attributes : attributes.take(shelf);
        lines.push_back(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", table.name,
                                    static_cast<int>(event.use), static_cast<int>(event.kind),
                                    text(event.begin), text(event.end), event.process, text(event.device),
                                    event.line, event.correlation, text(event.name), event.payload.size(),
                                    stored == AttributesRef::none ? "" : shelf.text_of(stored)));
      });
    });
    lines.push_back(database.damage());
    return lines;
  }

  testing::ScratchFolder folder;
  std::string path;
  std::vector<std::string> plain;
  std::vector<std::string> divided;
  std::size_t decoded_rows = 0;  ///< After the digests were made.
};

TEST_CASE("the digests of any stripes give the events of one pass, and spare it the rows") {
  std::mt19937_64 random(GENERATE(range(0, 8)));
  const auto with_gaps = [&](std::int64_t id) {
    return id + (random() % 100 == 0 ? std::int64_t{1} << 32 : 1);
  };
  const Readings file(bytes_of(kSchema + random_rows(random, "a", -200, with_gaps) +
                               random_rows(random, "b", INT64_MAX - 401, [](auto id) { return id + 1; })),
                      1 + random() % 5, 1 << random() % 17);
  CHECK(file.plain.size() > 600);
  CHECK(file.divided == file.plain);
  CHECK(file.decoded_rows == 0);
}

TEST_CASE("a table whose ids all lie far apart is read in one pass") {
  std::mt19937_64 random(1);
  const Readings file(bytes_of(kSchema + random_rows(random, "a", 1, [](auto id) { return id + 5000; })), 2,
                      16384);
  CHECK(file.divided == file.plain);
  CHECK(file.decoded_rows == 400);
}

TEST_CASE("a damaged database gives the same events and damage with digests as without") {
  std::mt19937_64 random(1);
  const auto next = [](std::int64_t id) { return id + 1; };
  const std::string whole =
      bytes_of(kSchema + random_rows(random, "a", 1, next) + random_rows(random, "b", 1, next));
  std::size_t damaged = 0;
  const auto check = [&](const std::string& bytes) {
    const Readings file(bytes, 3, 512);
    CHECK((file.divided == file.plain));
    damaged += file.plain.back().empty() ? 0 : 1;
  };
  for (std::size_t page = 4; page < whole.size() / kTestPageBytes; page += 7) {
    check(std::string(whole).replace(page * kTestPageBytes, kTestPageBytes, kTestPageBytes, '\0'));
    check(whole.substr(0, page * kTestPageBytes + 100));
  }
  // The keys of a table's root guide searches, but not a pass.
  for (std::size_t at = 2 * kTestPageBytes - 40; at < 2 * kTestPageBytes; ++at) {
    std::string bytes = whole;
    bytes[at] ^= 0x10;
    check(bytes);
  }
  CHECK(damaged > 10);
}

}  // namespace
}  // namespace rankscope::database
