#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/formats/mpe/info_format.h"
#include "server/formats/mpe/log_file.h"

namespace rankscope::mpe {

/// Where a table or a node lies.
struct Extent {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  auto operator<=>(const Extent&) const = default;
};

Extent read_extent(LogFile& file);

enum class Topology : std::int32_t { event, state, arrow };

struct DrawableCategory {
  std::string name;
  Topology topology = Topology::event;
  std::uint32_t color = 0;
  InfoFormat format;
};

/// The first line-id map. Lines with equal rows are one track, and the first column is the rank.
struct LineMap {
  std::vector<std::string> columns;
  std::unordered_map<std::int32_t, std::vector<std::int32_t>> rows;
};

struct Slog2Tables {
  std::unordered_map<std::int32_t, DrawableCategory> categories;
  LineMap lines;
  std::vector<Extent> nodes;  ///< In the order of the file.
};

/// Reads the header and the tables at the end of the file.
Slog2Tables read_slog2_tables(LogFile& file);

/// What a node's entry in the directory, and the node itself, start with: its times and its id.
inline constexpr std::size_t kNodeIdentityBytes = 22;

}  // namespace rankscope::mpe
