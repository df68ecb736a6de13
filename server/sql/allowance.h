#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>

namespace rankscope::sql {

/// What statements may take of a rank. All follows from `--memory`, so that one option lifts it. Packable.
struct Allowance {
  std::uint64_t memory_bytes = 0;
  std::string cache_dir;

  /// For the rows of `parts`, while they are gathered.
  std::uint64_t parts_bytes() const { return memory_bytes; }
  /// For one sort, before it spills. SQLite sorts a linked list, which is slower once it outgrows the
  /// processor's cache, and every thread may have some sorts.
  std::uint64_t sorting_bytes() const { return std::min(memory_bytes / 8, std::uint64_t{4} << 20); }
  /// How many launches are sorted at a time. Each may have some hundred bytes of attributes.
  std::uint64_t launches() const { return memory_bytes / 4096; }
  /// For all that SQLite holds in memory. Less than a gigabyte would hinder the readers that use it too.
  std::uint64_t heap_bytes() const { return std::max(4 * memory_bytes, std::uint64_t{1} << 30); }
  /// For the temporary files of all statements. By default that lets 10^8 calls be grouped by name.
  std::uint64_t disk_bytes() const { return 32 * memory_bytes; }

  auto fields() { return std::tie(memory_bytes, cache_dir); }
};

}  // namespace rankscope::sql
