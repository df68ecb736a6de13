#include "client/picture/depth.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace rankscope::client {
namespace {

constexpr std::size_t kColorsToldApart = 12;
constexpr std::uint32_t kDeepestTried = 200;

/// The entropy that the largest functions carry, discounted by what the others leave unexplained.
double telling_score(const std::unordered_map<std::uint32_t, double>& function_areas) {
  std::vector<double> areas;
  areas.reserve(function_areas.size());
  double total = 0;
  for (const auto& [function, area] : function_areas) total += areas.emplace_back(area);
  std::ranges::sort(areas, std::greater());
  areas.resize(std::min(areas.size(), kColorsToldApart));
  double entropy = 0;
  double explained = 0;
  for (const double area : areas) {
    entropy -= area / total * std::log(area / total);
    explained += area / total;
  }
  return entropy * explained * explained;
}

}  // namespace

Areas context_areas(const Frame& frame) {
  constexpr double kLeastActivity = 0.02;  // Of a cell whose idle share rounds to all of it.
  std::unordered_map<std::uint32_t, double> areas;
  for (const Row& row : frame.rows()) {
    row.for_each_run([&](std::uint32_t, std::uint32_t columns, Cell cell) {
      if (cell.context != 0) areas[cell.context] += columns * std::max(1 - cell.idle(), kLeastActivity);
    });
  }
  return {areas.begin(), areas.end()};
}

std::uint32_t cut_at(const ContextTree& tree, std::uint32_t context, std::uint32_t depth) {
  while (tree.node(context).depth > depth) context = tree.node(context).parent;
  return context;
}

std::uint32_t most_telling_depth(const ContextTree& tree, const Areas& areas) {
  std::uint32_t deepest = 0;
  for (const auto& [context, area] : areas) deepest = std::max(deepest, tree.node(context).depth);
  std::vector<double> scores(std::min(deepest, kDeepestTried) + 1);
  Areas cut = areas;
  for (auto depth = static_cast<std::uint32_t>(scores.size()); depth-- > 0;) {
    std::unordered_map<std::uint32_t, double> function_areas;
    for (const auto& [context, area] : std::exchange(cut, {})) {
      const std::uint32_t shown = cut_at(tree, context, depth);
      cut[shown] += area;
      function_areas[tree.node(shown).function] += area;
    }
    scores[depth] = telling_score(function_areas);
  }
  // Where all detail costs little, as in most instrumented traces, nothing is hidden.
  const double best = *std::ranges::max_element(scores);
  if (scores.back() >= 0.85 * best) return deepest;
  return std::ranges::find(scores, best) - scores.begin();
}

}  // namespace rankscope::client
