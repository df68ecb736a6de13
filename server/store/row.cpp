#include "server/store/row.h"

#include <algorithm>
#include <utility>

#include "server/store/checked_file.h"

namespace rankscope {
namespace {

/// Runs are worth their lengths if they are at least this long on average.
constexpr std::uint32_t kShortestMeanRun = 4;

}  // namespace

Row::Row(unsigned planes, std::uint32_t columns)
    : bytes_(std::size_t{planes} * (columns + kShortRun)),
      planes_(CellPlanes::packed(bytes_.data(), planes, columns + kShortRun)),
      most_runs_(columns / kShortestMeanRun) {}

void Row::clear() {
  runs_.clear();
  size_ = 0;
  as_runs_ = true;
}

void Row::expand() {
  if (!std::exchange(as_runs_, false)) return;
  for (std::uint32_t begin = 0; const Run& run : runs_) {
    fill(begin, run.end - begin, run.cell);
    begin = run.end;
  }
}

void Row::add(const std::uint8_t* bytes, std::size_t stride, std::uint32_t count) {
  const CellPlanes added = extend(count);
  for (unsigned p = 0; p < added.count; ++p) std::memcpy(added.planes[p], bytes + p * stride, count);
}

CellPlanes Row::extend(std::uint32_t count) {
  expand();
  CellPlanes added = planes_;
  for (unsigned p = 0; p < added.count; ++p) added.planes[p] += size_;
  size_ += count;
  return added;
}

void Row::translate(std::span<const ContextId> table) {
  const auto translated = [&](Cell cell) {
    if (cell.context >= table.size()) inconsistent_store();
    return Cell{table[cell.context], cell.shares};
  };
  if (!as_runs_) {
    for (std::uint32_t i = 0; i < size_; ++i) planes_.set(i, translated(planes_[i]));
    return;
  }
  const std::vector<Run> before = runs_;
  clear();
  for (const Run& run : before) add(translated(run.cell), run.end - size_);
}

void Row::mark_idle() {
  if (!as_runs_) {
    std::fill_n(planes_.planes[0], size_, static_cast<std::uint8_t>(Cell().shares));
    return;
  }
  const std::vector<Run> before = runs_;
  clear();
  for (const Run& run : before) add({run.cell.context}, run.end - size_);
}

std::span<const Row::Run> Row::runs() {
  if (as_runs_) return runs_;
  runs_.clear();
  if (planes_.find_runs(size_, most_runs_, run_ends_)) {
    for (const std::uint32_t end : run_ends_) runs_.push_back({end, planes_[end - 1]});
  }
  return runs_;
}

const CellPlanes& Row::planes() {
  expand();
  return planes_;
}

}  // namespace rankscope
