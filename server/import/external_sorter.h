#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/import/run_file.h"
#include "server/store/record_table.h"

namespace rankscope {

/// Fills `order` with the places of `keys`, in about as many buckets of equal width as there are keys,
/// keeping their order within each. Returns where each bucket ends.
std::vector<std::uint32_t> order_roughly(const std::vector<std::int64_t>& keys,
                                         std::vector<std::uint32_t>& order);

/// Sorts any number of plain records by their `<` in bounded memory. The order must be total. Not
/// thread-safe.
///
/// A record may have a `std::int64_t sort_key()` that never falls in that order. One counting pass over the
/// keys then does most of the work, if they are evenly spread or if records with one key arrive in order.
template <class Record>
class ExternalSorter {
 public:
  explicit ExternalSorter(SortSpace space)
      : space_(std::move(space)),
        capacity_(
            std::clamp<std::size_t>(space_.bytes / (sizeof(Record) + (kHasKey ? 16 : 0)), 4, INT32_MAX)) {}

  [[gnu::flatten]] void add(const Record& record) {
    if (buffer_.size() == buffer_.capacity()) make_room();
    if (buffer_.size() == buffer_.capacity()) __builtin_unreachable();  // So `record` need not lie in memory.
    buffer_.push_back(record);
    if constexpr (kHasKey) keys_.push_back(record.sort_key());
  }
  bool empty() const { return buffer_.empty() && run_sizes_.empty(); }

  /// The least record not yet taken, or null; it holds until the next call. After the first call, add no
  /// more.
  const Record* next() {
    if (!reading_) start_reading();
    if (merged_) return next_merged();
    return taken_ < buffer_.size() ? &sorted(taken_++) : nullptr;
  }
  /// Starts again, keeping the memory.
  void clear() {
    merged_.reset();
    file_.reset();
    run_sizes_.clear();
    buffer_.clear();
    keys_.clear();
    taken_ = 0;
    reading_ = false;
  }

 private:
  static constexpr bool kHasKey = requires(const Record& record) { record.sort_key(); };
  static constexpr std::size_t kRunBuffer = 4096;

  class Run {
   public:
    Run(const RunFile& file, std::uint64_t first, std::uint64_t count, std::size_t buffered)
        : file_(&file), next_(first), end_(first + count), buffer_(buffered), taken_(buffered) {}

    const Record* next() {
      if (taken_ == buffer_.size()) {
        if (next_ == end_) return nullptr;
        buffer_.resize(std::min<std::uint64_t>(buffer_.size(), end_ - next_));
        file_->read(next_ * sizeof(Record), buffer_.data(), buffer_.size() * sizeof(Record));
        next_ += buffer_.size();
        taken_ = 0;
      }
      return &buffer_[taken_++];
    }

   private:
    const RunFile* file_;
    std::uint64_t next_;
    std::uint64_t end_;
    std::vector<Record> buffer_;
    std::size_t taken_;
  };

  [[gnu::noinline]] void make_room() {
    if (buffer_.size() >= capacity_) return spill();
    // Growing copies, so the last step is long enough that both copies together stay near the budget.
    buffer_.reserve(buffer_.size() * 8 > capacity_ ? capacity_
                                                   : std::min(2 * buffer_.size() + 16, capacity_));
    if (kHasKey) keys_.reserve(buffer_.capacity());
  }
  [[gnu::noinline, gnu::flatten]] const Record* next_merged() { return merged_->next(); }
  const Record& sorted(std::size_t place) const {
    if (!kHasKey) return buffer_[place];
    const Record& soon = buffer_[order_[std::min(place + 8, order_.size() - 1)]];
    __builtin_prefetch(&soon);
    __builtin_prefetch(reinterpret_cast<const char*>(&soon + 1) - 1);
    return buffer_[order_[place]];
  }
  /// A source often gives a track in a few sorted runs, one for each kind of event. Those are merged.
  static void sort_bucket(std::uint32_t* first, std::uint32_t* last, const auto& less) {
    constexpr int kMostRuns = 8;
    constexpr std::ptrdiff_t kLeastToMerge = 1024;
    std::uint32_t* sorted = std::is_sorted_until(first, last, less);
    for (int runs = 1; sorted != last && runs < kMostRuns && last - first >= kLeastToMerge; ++runs) {
      std::uint32_t* const middle = std::exchange(sorted, std::is_sorted_until(sorted, last, less));
      std::inplace_merge(first, middle, sorted, less);
    }
    if (sorted != last) boost::sort::pdqsort(first, last, less);
  }
  void sort() {
    if constexpr (kHasKey) {
      const auto less = [&](std::uint32_t a, std::uint32_t b) {
        return keys_[a] != keys_[b] ? keys_[a] < keys_[b] : buffer_[a] < buffer_[b];
      };
      for (std::uint32_t begin = 0; const std::uint32_t end : order_roughly(keys_, order_)) {
        if (end - begin > 1) sort_bucket(order_.data() + begin, order_.data() + end, less);
        begin = end;
      }
    } else {
      boost::sort::pdqsort(buffer_.begin(), buffer_.end());
    }
  }
  void spill() {
    sort();
    if (!file_) file_ = std::make_unique<RunFile>(space_.folder);
    std::vector<Record> piece;
    for (std::size_t place = 0; place < buffer_.size(); piece.clear()) {
      while (place < buffer_.size() && piece.size() < kRunBuffer) piece.push_back(sorted(place++));
      file_->append(bytes_of(piece));
    }
    run_sizes_.push_back(buffer_.size());
    buffer_.clear();
    keys_.clear();
  }
  [[gnu::noinline]] void start_reading() {
    reading_ = true;
    if (run_sizes_.empty()) return sort();
    spill();
    buffer_ = std::vector<Record>();
    const std::size_t buffered = std::clamp<std::size_t>(capacity_ / run_sizes_.size(), 4, kRunBuffer);
    std::vector<Run> runs;
    std::uint64_t first = 0;
    for (const std::uint64_t size : run_sizes_) {
      runs.emplace_back(*file_, first, size, buffered);
      first += size;
    }
    merged_.emplace(std::move(runs));
  }

  SortSpace space_;
  std::size_t capacity_;
  std::vector<Record> buffer_;
  std::vector<std::int64_t> keys_;
  std::vector<std::uint32_t> order_;
  std::size_t taken_ = 0;
  bool reading_ = false;
  std::unique_ptr<RunFile> file_;
  std::vector<std::uint64_t> run_sizes_;
  std::optional<Merged<Record, Run>> merged_;
};

}  // namespace rankscope
