#pragma once

#include <algorithm>
#include <iterator>
#include <string>
#include <vector>

#include "server/base/pack.h"
#include "server/query/query.h"

namespace rankscope {

/// A query as a part for each track (or shard) and a merge. Define each once, at namespace scope.
///
/// Every thread adds items to a Sum of its own. A rank merges those of its threads, and the ranks merge
/// theirs in a tree. Both types must be packable, and Sum needs `void merge(Sum&&)`. Which items meet in
/// which Sum varies, so merging must be commutative and associative: add integers, not floating-point
/// numbers.
template <class Argument, class Sum>
class Fold {
 public:
  using Add = void (*)(const Trace& trace, const Argument& argument, std::span<const Item> items, Sum& sum,
                       Worker& worker);

  Fold(std::string name, Add add)
      : kind_(std::move(name), [add](std::string_view bytes, Rank& rank) {
          return std::make_unique<FoldWork>(bytes, rank, add);
        }) {}

  /// `stage` names it in progress reports; without one there are none.
  // NOLINTBEGIN(performance-unnecessary-value-param): the check overlooks moves in a template's braces.
  Sum run(Executor& executor, const Trace& trace, const Argument& argument, std::vector<std::uint32_t> items,
          std::string stage = {}) const {
    Sum total{};
    executor.run({.kind = kind_,
                  .argument = pack(trace.store()) + pack(argument),
                  .items = std::move(items),
                  .stage = std::move(stage),
                  .merges = true},
                 [&](const std::string& result) { total.merge(unpack<Sum>(result)); });
    return total;
  }
  // NOLINTEND(performance-unnecessary-value-param)
  Sum run(Query& query, const Argument& argument, std::vector<std::uint32_t> items,
          std::string stage = {}) const {
    return run(query.executor(), query.trace(), argument, std::move(items), std::move(stage));
  }

 private:
  class FoldWork final : public RankWork {
   public:
    FoldWork(std::string_view bytes, Rank& rank, Add add) : add_(add), sums_(rank.threads) {
      StoreRef store;
      packing::get(bytes, store);
      packing::get(bytes, argument_);
      trace_ = Trace::shared(store, rank.cache);
    }
    void work(std::span<const Item> items, Worker& worker) override {
      add_(*trace_, argument_, items, sums_[worker.number()], worker);
    }
    void absorb(std::string_view result) override { sums_[0].merge(unpack<Sum>(result)); }
    void finish(Worker& worker) override {
      for (std::size_t i = 1; i < sums_.size(); ++i) sums_[0].merge(std::move(sums_[i]));
      worker.send(pack(sums_[0]));
    }

   private:
    Add add_;
    std::shared_ptr<const Trace> trace_;
    Argument argument_{};
    std::vector<Sum> sums_;
  };

  WorkKind kind_;
};

/// A Sum that keeps a value for each item.
template <class Value>
struct ByPlace {
  std::vector<std::pair<std::uint32_t, Value>> entries;

  void add(Item item, Value value) { entries.emplace_back(item.place, std::move(value)); }
  void merge(ByPlace&& more) { std::ranges::move(more.entries, std::back_inserter(entries)); }
  /// In the order of the job's `count` items; those without a value get an empty one.
  std::vector<Value> in_order(std::size_t count) && {
    std::vector<Value> values(count);
    for (auto& [place, value] : entries) values[place] = std::move(value);
    return values;
  }
  auto fields() { return std::tie(entries); }
};

/// Calls `visit` with one page of `tracks` after another, as long as it returns true, and reports progress.
template <class Visit>
void for_each_page(Query& query, const std::vector<TrackId>& tracks, std::size_t page_size,
                   std::string_view stage, Visit visit) {
  for (std::size_t first = 0; first < tracks.size(); first += page_size) {
    query.executor().progress(stage, static_cast<double>(first) / static_cast<double>(tracks.size()));
    const auto page = std::span(tracks).subspan(first, std::min(page_size, tracks.size() - first));
    if (!visit(std::vector<TrackId>(page.begin(), page.end()))) return;
  }
}

}  // namespace rankscope
