#include <catch2/catch.hpp>

#include "server/query/table_writer.h"

namespace rankscope {
namespace {

class DiscardedRows final : public RowWriter {
 public:
  using RowWriter::RowWriter;

  template <class... Values>
  void row(const Values&... values) {
    cells(values...);
    begin_next_row();
  }

 private:
  void add_integer(int /*column*/, std::int64_t /*value*/) override {}
  void add_real(int /*column*/, double /*value*/) override {}
  void add_text(int /*column*/, std::string_view /*value*/) override {}
  void add_null(int /*column*/) override {}
  void add_list(int /*column*/, std::size_t /*length*/) override {}
};

TEST_CASE("a row that disagrees with its table's declaration is refused") {
  static constexpr TableSpec kTable =
      TableSpec::rows().with({{"track"}, {"host", ColumnKind::text, kNullable}});
  const auto write = [](const auto&... values) { DiscardedRows(kTable).row(values...); };
  CHECK_NOTHROW(write(1, "node"));
  CHECK_NOTHROW(write(1, std::nullopt));
  CHECK_THROWS_WITH(write(1), Catch::Contains("too few"));
  CHECK_THROWS_WITH(write(1, "node", 2), Catch::Contains("too many"));
  CHECK_THROWS_WITH(write(1, 2), Catch::Contains("column host"));
  CHECK_THROWS_WITH(write(std::nullopt, "node"), Catch::Contains("column track"));
  CHECK_THROWS_WITH(write(0.5, "node"), Catch::Contains("column track"));
  CHECK_THROWS_WITH(write(std::vector{1}, "node"), Catch::Contains("column track"));
}

}  // namespace
}  // namespace rankscope
