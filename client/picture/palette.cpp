#include "client/picture/palette.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "client/picture/shared_colors.h"

namespace rankscope::client {
namespace {

static_assert(kCategoryColors.size() == pb::Category_ARRAYSIZE &&
              kCategoryTitles.size() == pb::Category_ARRAYSIZE);

std::string share_note(double share) {
  return share < 0.0005 ? "<0.1 %" : fmt::format("{:.{}f} %", 100 * share, share < 0.0995 ? 1 : 0);
}

}  // namespace

Palette::Palette(const ContextTree& tree, Coloring coloring, const Areas& areas)
    : tree_(tree), coloring_(coloring) {
  if (coloring == Coloring::waiting) return;
  struct Use {
    std::uint32_t context = 0;  // Any that has the key.
    double area = 0;
  };
  std::map<std::uint32_t, Use> by_key;
  double total = 0;
  for (const auto& [context, area] : areas) {
    Use& use = by_key[key_of(context)];
    use = {context, use.area + area};
    total += area;
  }
  std::vector<Use> uses;
  uses.reserve(by_key.size());
  for (const auto& [key, use] : by_key) uses.push_back(use);
  std::ranges::stable_sort(uses, std::greater(), &Use::area);
  constexpr std::size_t kMostSetApart = 18;
  std::vector<Color> taken;
  for (const Use& use : uses) {
    LegendEntry entry = describe(use.context);
    entry.note = share_note(use.area / total);
    if (taken.size() < kMostSetApart) entry.color = taken.emplace_back(set_apart(entry.color, taken));
    colors_[key_of(use.context)] = entry.color;
    legend_.push_back(std::move(entry));
  }
}

Color Palette::color(std::uint32_t context, Cell cell) {
  const auto plain = [&] {
    if (coloring_ == Coloring::waiting) return heat(cell.waiting() / std::max(1 - cell.idle(), 1.0 / 7));
    const auto [known, is_new] = colors_.try_emplace(key_of(context));
    if (is_new) known->second = describe(context).color;
    return known->second;
  }();
  return cell.idle() > 0 ? mix(plain, kBlank, kIdleFading * cell.idle()) : plain;
}

std::uint32_t Palette::key_of(std::uint32_t context) {
  const auto [known, is_new] = keys_.try_emplace(context);
  if (is_new && coloring_ == Coloring::category) known->second = tree_.category(context);
  if (is_new && coloring_ != Coloring::category) known->second = tree_.node(context).function;
  return known->second;
}

LegendEntry Palette::describe(std::uint32_t context) {
  if (coloring_ == Coloring::category)
    return {kCategoryColors.at(key_of(context)), kCategoryTitles.at(key_of(context))};
  const pb::Function& function = tree_.function(context);
  return {function.color() & 0xffffff, function.name()};
}

}  // namespace rankscope::client
