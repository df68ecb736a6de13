#include "client/picture/depth.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace rankscope::client {
namespace {

constexpr std::size_t kColorsToldApart = 12;
constexpr std::uint32_t kDeepestTried = 200;

bool is_waiting(pb::Category category) {
  return category == pb::COMMUNICATION || category == pb::SYNCHRONISATION;
}

/// What the largest functions of a picture tell.
struct Telling {
  double entropy = 0;
  double explained = 0;  // Their share of the area.

  double score() const { return entropy * explained * explained; }
};

Telling telling_of(const ContextTree& tree, const Areas& shown) {
  std::unordered_map<std::uint32_t, double> by_function;
  for (const auto& [context, area] : shown) by_function[tree.node(context).function] += area;
  std::vector<double> areas;
  areas.reserve(by_function.size());
  double total = 0;
  for (const auto& [function, area] : by_function) total += areas.emplace_back(area);
  std::ranges::sort(areas, std::greater());
  areas.resize(std::min(areas.size(), kColorsToldApart));
  Telling telling;
  for (const double area : areas) {
    telling.entropy -= area / total * std::log(area / total);
    telling.explained += area / total;
  }
  return telling;
}

}  // namespace

Areas context_areas(const Frame& frame, const std::function<bool(std::uint32_t)>& has_work) {
  constexpr double kAnnotationWeight = 1e-9;
  constexpr double kLeastActivity = 0.02;  // Of a cell whose idle share rounds to all of it.
  std::unordered_map<std::uint32_t, double> areas;
  for (const Row& row : frame.rows()) {
    const double weight = has_work(row.track) ? 1 : kAnnotationWeight;
    row.for_each_run([&](std::uint32_t, std::uint32_t columns, Cell cell) {
      if (cell.context != 0)
        areas[cell.context] += weight * columns * std::max(1 - cell.idle(), kLeastActivity);
    });
  }
  return {areas.begin(), areas.end()};
}

std::uint32_t Cut::apply(const ContextTree& tree, std::uint32_t context) const {
  const std::vector<std::uint32_t> path = tree.path(context);
  for (const std::uint32_t step : path) {
    if (shows_waiting_calls && is_waiting(tree.category(step))) return step;
  }
  for (const std::uint32_t step : path) {
    if (!kept_function.empty() && tree.function(step).name() == kept_function) return step;
  }
  return depth < path.size() ? path[depth] : context;
}

Areas Cut::apply(const ContextTree& tree, const Areas& areas) const {
  Areas shown;
  for (const auto& [context, area] : areas) shown[apply(tree, context)] += area;
  return shown;
}

std::uint32_t deepest_of(const ContextTree& tree, const Areas& areas) {
  std::uint32_t deepest = 0;
  for (const auto& [context, area] : areas) deepest = std::max(deepest, tree.node(context).depth);
  return deepest;
}

Cut most_telling_cut(const ContextTree& tree, const Areas& areas) {
  constexpr double kWellExplained = 0.95;
  Cut best{deepest_of(tree, areas), true};
  Areas shown = best.apply(tree, areas);
  Telling most = telling_of(tree, shown);
  if (most.explained >= kWellExplained) return best;
  for (Cut cut{std::min(best.depth, kDeepestTried), true}; cut.depth-- > 0;) {
    shown = cut.apply(tree, shown);
    const Telling telling = telling_of(tree, shown);
    if (telling.score() <= most.score()) continue;
    best = cut;
    most = telling;
  }
  return best;
}

}  // namespace rankscope::client
