#include "server/store/track_indexer.h"

#include "server/store/height_tree.h"
#include "server/store/record_codec.h"

namespace rankscope {
namespace {

/// A group's list is kept only if it has this many steps for each entry.
constexpr std::uint64_t kStepsPerEntry = 16;

/// Merges the lists of aligned groups as a binary counter adds bits, and writes those worth keeping.
template <class Record, auto merge>
class GroupPyramid {
 public:
  GroupPyramid(CheckedFileWriter& file, std::uint64_t blocks)
      : file_(file), blocks_(blocks), records_(totals_place(blocks, 64, 0)) {}

  /// Takes the list of the smallest group that ends before block `end`.
  void add(std::vector<Record> list, std::uint64_t end) {
    for (int k = kSmallestTotalsGroup;; ++k) {
      keep(list, k, (end >> k) - 1);
      if ((end >> k) % 2 == 1) break;
      list = merge(unpaired_.back(), list);
      unpaired_.pop_back();
    }
    unpaired_.push_back(std::move(list));
  }
  /// Lists that make up the whole track, given that of the blocks after the last group.
  std::vector<std::vector<Record>> take_whole(std::vector<Record> rest) {
    unpaired_.push_back(std::move(rest));
    return std::move(unpaired_);
  }
  const std::vector<TotalsRecord>& records() const { return records_; }

 private:
  void keep(const std::vector<Record>& list, int k, std::uint64_t group) {
    if (list.size() * kStepsPerEntry > std::uint64_t{kBlockSteps} << k) return;
    encoder_.clear();
    encoder_.add({});  // So that a group with nothing in it is kept too.
    for (const Record& record : list) encoder_.add(record);
    const Extent extent = file_.append(encoder_.bytes());
    records_[totals_place(blocks_, k, group)] = {extent.offset, extent.size};
  }

  CheckedFileWriter& file_;
  std::uint64_t blocks_;
  std::vector<TotalsRecord> records_;
  std::vector<std::vector<Record>> unpaired_;
  RecordEncoder<Record> encoder_;
};

/// Whether any time is spent in it. The first block nearly always tells.
bool has_gpu_work(const CallTree& tree, const StepSource& steps) {
  StepBlock block;
  for (std::uint64_t number = 0; number < steps.block_count(); ++number) {
    steps.decode(number, block);
    for (std::uint32_t i = 0; i < block.size; ++i) {
      if (block.times[i] < block.times[i + 1] && is_gpu_work(tree.role(block.contexts[i], Side::gpu)))
        return true;
    }
  }
  return false;
}

}  // namespace

TrackIndexer::TrackIndexer(const CallTree& tree, CheckedFileWriter& file, Interval span)
    : tree_(tree),
      file_(file),
      summariser_(tree),
      tiles_(tree, file,
             std::min<int>(std::bit_width(static_cast<std::uint64_t>(span.length())) + 1, kHighestLevel)) {}

std::uint64_t TrackIndexer::index(const StepSource& steps, const TrackRecord& track, TrackLayout& layout,
                                  const std::function<void(double)>& progress) {
  const std::uint64_t blocks = steps.block_count();
  GroupPyramid<ContextTotal, merge_totals> totals(file_, blocks);
  const bool times_calls = track.sampled == 0 && blocks >> kSmallestTotalsGroup > 0;
  GroupPyramid<LongestCall, merge_longest> longest(file_, times_calls ? blocks : 0);
  std::vector<std::uint16_t> least_heights;
  // The tiles set the pace, and the rest is taken from the blocks as they pass.
  ChangeCursor cursor(steps, [&](const StepBlock& block) {
    least_heights.push_back(summariser_.add(block, track.sampled != 0));
    const std::uint64_t done = least_heights.size();
    if (done % (1U << kSmallestTotalsGroup) == 0) {
      GroupSummary summary = summariser_.take();
      totals.add(std::move(summary.totals), done);
      if (times_calls) longest.add(std::move(summary.longest), done);
    }
    if (done % 256 == 0) progress(static_cast<double>(done) / static_cast<double>(blocks));
  });
  if (track.side() == Side::gpu && has_gpu_work(tree_, steps)) cursor.show_only_gpu_work(tree_);
  std::vector<Time> block_times(blocks);
  for (std::uint64_t block = 0; block < blocks; ++block) block_times[block] = steps.block_time(block);
  tiles_.build(cursor, block_times, layout);
  cursor.seek(layout.end + 1);

  std::uint64_t slots = 0;
  layout.active = layout.waiting = 0;
  for (const auto& list : totals.take_whole(summariser_.take().totals)) {
    for (const ContextTotal& total : list) {
      slots += total.calls;
      if (is_label(tree_.role(total.context, track.side()), track.side())) continue;
      layout.active += total.time;
      layout.waiting += tree_.waiting(total.context) ? total.time : 0;
    }
  }
  if (blocks <= 1) return slots;

  layout.index_file = file_.number();
  layout.height_tree_offset = file_.append(HeightTree::build(std::move(least_heights))).offset;
  layout.totals_offset = file_.append(totals.records()).offset;
  layout.longest_offset = times_calls ? file_.append(longest.records()).offset : 0;
  layout.block_times_offset = file_.append(block_times).offset;
  return slots;
}

}  // namespace rankscope
