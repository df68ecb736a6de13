#include "client/lib/frame.h"

#include <catch2/catch.hpp>

#include "client/lib/context_tree.h"
#include "client/lib/wire.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {
namespace {

using namespace std::string_literals;

/// Of four columns: row 1 as plain cells, and then row 0 as two runs.
pb::RowBatch two_rows() {
  pb::RowBatch batch;
  for (const int row : {1, 0}) {
    batch.add_rows(row);
    batch.add_tracks(10 + row);
    batch.add_run_counts(row == 0 ? 2 : 0);
  }
  batch.add_run_lengths(3);
  batch.add_run_lengths(1);
  for (const auto& plane : {"\7\0\0\0\0\0"s, "\1\2\0\2\5\0"s, "\0\0\0\0\0\0"s, "\0\1\0\0\0\0"s})
    batch.add_planes(plane);
  return batch;
}

void assemble(Frame& frame, const pb::RowBatch& batch, std::uint32_t rows = 2) {
  pb::FrameRequest request;
  request.set_columns(4);
  request.set_rows(3);
  pb::FrameHeader header;
  header.set_columns(4);
  header.set_rows(rows);
  frame.start(request, header);
  frame.add(batch.SerializeAsString());
  frame.finish(0);
}

std::vector<std::uint32_t> contexts_by_column(const Row& row) {
  std::vector<std::uint32_t> contexts;
  row.for_each_run(
      [&](auto, auto columns, Cell cell) { contexts.insert(contexts.end(), columns, cell.context); });
  return contexts;
}

TEST_CASE("rows come as cells or as runs, in any order, also into a frame that was used before") {
  Frame frame;
  for (int use = 0; use < 2; ++use) {
    assemble(frame, two_rows());
    CHECK(frame.rows()[0].track == 10);
    CHECK(contexts_by_column(frame.rows()[0]) == std::vector<std::uint32_t>{5, 5, 5, 0});
    CHECK(contexts_by_column(frame.rows()[1]) == std::vector<std::uint32_t>{1, 0x10002, 0, 2});
    CHECK(frame.rows()[1].cell(0).waiting() == 1);
    CHECK(contexts_in(frame) == std::vector<std::uint32_t>{1, 2, 5, 0x10002});
  }
}

/// The same rows. The outer columns have the palette {2, 1}, and the inner ones {0}.
pb::RowBatch two_rows_with_palettes() {
  pb::RowBatch batch = two_rows();
  batch.clear_planes();
  for (const auto& plane : {"\0\7\0\0\0\0"s, "\2\1\0\2\5\0"s, "\0\0\0\0\0\0"s, "\0\0\0\1\0\0"s})
    batch.add_planes(plane);
  pb::Palettes& palettes = *batch.mutable_palettes();
  for (const int size : {2, 1}) palettes.add_sizes(size);
  for (const int palette : {0, 1, 1, 0}) palettes.add_of_columns(palette);
  palettes.set_picks("\2\0\1\1"s);
  return batch;
}

TEST_CASE("a cell comes from the palette of its column, or else from the planes") {
  Frame frame;
  assemble(frame, two_rows_with_palettes());
  CHECK(contexts_by_column(frame.rows()[0]) == std::vector<std::uint32_t>{5, 5, 5, 0});
  CHECK(contexts_by_column(frame.rows()[1]) == std::vector<std::uint32_t>{1, 0x10002, 0, 2});
  CHECK(frame.rows()[1].cell(0).waiting() == 1);
}

TEST_CASE("palettes that do not fit their rows are refused") {
  pb::RowBatch batch = two_rows_with_palettes();
  pb::Palettes& palettes = *batch.mutable_palettes();
  SECTION("larger than the planes") { palettes.set_sizes(1, 9); }
  SECTION("a column without one") { palettes.mutable_of_columns()->RemoveLast(); }
  SECTION("a column with an unknown one") { palettes.set_of_columns(0, 2); }
  SECTION("a pick beyond its palette") { palettes.set_picks("\2\0\2\1"s); }
  SECTION("more cells from the planes than they have") { palettes.set_picks("\0\0\0\0"s); }
  SECTION("too few picks") { palettes.mutable_picks()->pop_back(); }
  SECTION("too many picks") { palettes.mutable_picks()->push_back(1); }
  Frame frame;
  CHECK_THROWS_WITH(assemble(frame, batch), Catch::Contains("palettes"));
}

TEST_CASE("a frame that does not add up is refused") {
  pb::RowBatch batch = two_rows();
  std::uint32_t rows = 2;
  SECTION("more rows than asked for") { rows = 4; }
  SECTION("a missing row") { rows = 3; }
  SECTION("a row twice") { batch.set_rows(0, 0); }
  SECTION("a row outside") { batch.set_rows(0, 2); }
  SECTION("runs that are too long") { batch.set_run_lengths(0, 4); }
  SECTION("more runs than lengths") { batch.set_run_counts(1, 3); }
  SECTION("a short plane") { batch.mutable_planes(2)->pop_back(); }
  SECTION("no planes") { batch.clear_planes(); }
  SECTION("a missing track") { batch.mutable_tracks()->RemoveLast(); }
  Frame frame;
  CHECK_THROWS_WITH(assemble(frame, batch, rows), Catch::Contains("malformed"));
}

TEST_CASE("a frame's cells are refused at 1 GiB, though each batch is allowed") {
  constexpr std::uint32_t kColumns = 1 << 24;
  constexpr std::uint32_t kRowsInLimit = (1 << 30) / kColumns;
  pb::FrameRequest request;
  request.set_columns(kColumns);
  request.set_rows(kRowsInLimit);
  pb::FrameHeader header;
  header.set_columns(kColumns);
  header.set_rows(kRowsInLimit);
  Frame frame;
  frame.start(request, header);

  pb::RowBatch batch;
  batch.add_rows(0);
  batch.add_tracks(0);
  batch.add_run_counts(0);
  batch.add_planes(std::string(kColumns, '\0'));
  for (std::uint32_t row = 1; row < kRowsInLimit; ++row) {
    frame.add(batch.SerializeAsString());
    batch.set_rows(0, row);
  }
  CHECK_THROWS_WITH(frame.add(batch.SerializeAsString()), Catch::Contains("more than 1 GiB"));
}

TEST_CASE("call paths are refused at 1 GiB, though each reply is allowed") {
  constexpr std::uint32_t kNameBytes = 1 << 24;
  pb::Contexts contexts;
  pb::Function& function = *contexts.add_functions();
  function.set_name(std::string(kNameBytes, 'x'));
  ContextTree tree;
  for (std::uint32_t id = 1; id < (1 << 30) / kNameBytes; ++id) {
    tree.add(contexts);
    function.set_id(id);
  }
  CHECK_THROWS_WITH(tree.add(contexts), Catch::Contains("more than 1 GiB"));
}

TEST_CASE("a context must come after its parent, so no path is endless") {
  pb::Contexts contexts;
  contexts.add_ids(1);
  contexts.add_parents(1);
  contexts.add_function_ids(0);
  CHECK_THROWS_WITH(ContextTree().add(contexts), Catch::Contains("malformed"));
}

TEST_CASE("opening an envelope agrees with parsing it") {
  pb::Reply reply;
  reply.set_id(GENERATE(0ULL, 7ULL, 1ULL << 40));
  reply.set_last(GENERATE(false, true));
  *reply.mutable_rows() = two_rows();
  const std::string bytes = reply.SerializeAsString() + "\xf8\x7f\n";  // With a field that is unknown here.
  const Envelope envelope = open_envelope(bytes);
  CHECK(envelope.id == reply.id());
  CHECK(envelope.last == reply.last());
  CHECK(envelope.body_field == reply.body_case());
  CHECK(envelope.body == reply.rows().SerializeAsString());
  CHECK_THROWS(open_envelope(bytes.substr(0, bytes.size() - 5)));
}

}  // namespace
}  // namespace rankscope::client
