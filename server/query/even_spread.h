#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "server/query/columns.h"
#include "server/store/record_table.h"

namespace rankscope {

/// The places [first, end) of a table's blocks in which records of the window may begin. O(log n).
std::pair<std::uint64_t, std::uint64_t> blocks_beginning_in(const CheckedArray<TableBlock>& blocks,
                                                            Interval window);

/// Estimates how many of a table's records begin in each column, by spreading those of each block evenly over
/// the time in which they begin. O(columns × log n).
std::vector<double> spread_evenly(const CheckedArray<TableBlock>& blocks, const Columns& columns);

}  // namespace rankscope
