#include "server/formats/mpe/slog2_tables.h"

#include <algorithm>

#include "common/error.h"
#include "server/formats/mpe/names.h"

namespace rankscope::mpe {
namespace {

std::string read_string(LogFile& file) { return std::string(file.bytes(file.next<std::uint16_t>())); }

DrawableCategory read_category(LogFile& file, bool has_summary) {
  constexpr std::size_t kStyleBytes = 2;
  constexpr std::size_t kSummaryBytes = 16;
  DrawableCategory category;
  category.name = trimmed(read_string(file));
  category.topology = file.next<Topology>();
  category.color = file.next<std::uint32_t>() & 0xffffff;
  file.bytes(kStyleBytes);
  std::vector<std::string> keys;
  for (int left = file.next<std::uint16_t>(); left > 0; --left) keys.push_back(read_string(file));
  const std::string_view types = file.bytes(file.next<std::uint16_t>());
  keys.resize(types.size());
  for (std::size_t index = 0; index < types.size(); ++index) category.format.add(keys[index], types[index]);
  const std::size_t methods = file.next<std::uint16_t>();
  file.bytes(4 * methods + (has_summary ? kSummaryBytes : 0));
  return category;
}

void read_categories(LogFile& file, bool has_summaries, Slog2Tables& tables) {
  for (std::uint32_t left = file.table_length(); left > 0; --left) {
    const auto index = file.next<std::int32_t>();
    tables.categories.try_emplace(index, read_category(file, has_summaries));
  }
}

void read_first_line_map(LogFile& file, LineMap& map) {
  constexpr std::uint32_t kMostColumns = 64;
  if (file.table_length() == 0) return;
  read_string(file);
  const std::uint32_t columns = file.table_length();
  if (columns == 0 || columns > kMostColumns)
    file.damaged(file.offset(), "a map of lines has no sound columns");
  while (map.columns.size() < columns) map.columns.emplace_back(trimmed(read_string(file)));
  for (std::uint32_t left = file.table_length(); left > 0; --left) {
    const auto line = file.next<std::int32_t>();
    std::vector<std::int32_t> row(columns);
    for (std::int32_t& value : row) value = file.next<std::int32_t>();
    map.rows.try_emplace(line, std::move(row));
  }
}

void read_directory(LogFile& file, Extent extent, std::vector<Extent>& nodes) {
  for (std::uint32_t left = file.table_length(); left > 0; --left) {
    file.bytes(kNodeIdentityBytes);
    nodes.push_back(read_extent(file));
  }
  if (file.offset() != extent.end) file.damaged(extent.begin, "the directory's length is wrong");
}

}  // namespace

Extent read_extent(LogFile& file) {
  const auto begin = file.next<std::uint64_t>();
  return {begin, begin + file.next<std::uint32_t>()};
}

Slog2Tables read_slog2_tables(LogFile& file) {
  const std::string version = read_string(file);
  if (version.back() < '0' || version.back() > '6') {
    fail(ErrorCode::unsupported, "{} gives the version {}; rankscope reads 2.0.0 to 2.0.6", file.place(2),
         version);
  }
  const auto extent_at = [&](std::uint64_t offset) {
    file.enter(offset);
    return read_extent(file);
  };
  const Extent categories = extent_at(24);
  const Extent maps = extent_at(48);
  const Extent directory = extent_at(72);
  if (directory.begin == 0) {
    fail(ErrorCode::corrupt, "{} names no directory, so the converter did not finish; run it again",
         file.place(72));
  }

  Slog2Tables tables;
  file.enter(categories.begin, categories.end);
  read_categories(file, version.back() == '6', tables);
  file.surviving("damaged_table", "some lines are tracks of their own", [&] {
    if (maps.begin == 0) return;
    file.enter(maps.begin, maps.end);
    read_first_line_map(file, tables.lines);
  });
  file.enter(directory.begin, directory.end);
  file.surviving("damaged_table", "nodes that it no longer lists were left out",
                 [&] { read_directory(file, directory, tables.nodes); });
  if (tables.nodes.empty()) file.damaged(directory.begin, "the directory lists no node");
  std::ranges::sort(tables.nodes);
  return tables;
}

}  // namespace rankscope::mpe
