#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/formats/mpe/log_file.h"

namespace rankscope::mpe {

struct ThreadEntry {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::uint32_t rank = 0;
};

struct IntervalType {
  std::string label;
  std::optional<std::uint32_t> color;
};

/// What follows the fixed fields in the records of one type and bebits.
struct ArgumentLayout {
  std::optional<std::uint16_t> associations;  ///< Absent: the records have no definition.
  std::vector<std::string> labels;
};

struct Slog1Tables {
  std::size_t address_bytes = 4;
  std::uint32_t frame_bytes = 0;
  std::map<std::uint64_t, ThreadEntry> threads;  ///< By `pair_key(node, thread)`.
  std::map<std::uint16_t, IntervalType> types;
  std::map<std::uint64_t, ArgumentLayout> layouts;  ///< By `pair_key(type, bebits)`.
  std::vector<std::uint64_t> frames;                ///< Their offsets, rising.
};

/// Reads the header and the tables that it points to. Only the directory of frames is indispensable.
Slog1Tables read_slog1_tables(LogFile& file, TraceSink& sink);

}  // namespace rankscope::mpe
