#include "server/model/roles.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace rankscope {
namespace {

constexpr std::array<std::string_view, kCategoryCount> kCategoryNames = {"compute", "communication",
                                                                         "synchronisation", "io", "gpu"};

struct RoleFacts {
  std::string_view name;
  Category category = Category::communication;
};

constexpr auto kRoleFacts = std::to_array<RoleFacts>({
    {"work", Category::compute},
    {"annotation", Category::compute},
    {"step", Category::compute},
    {"idle", Category::synchronisation},
    {"startup"},
    {"send"},
    {"synchronous_send"},
    {"buffered_send"},
    {"start_send"},
    {"start_synchronous_send"},
    {"receive"},
    {"start_receive"},
    {"exchange"},
    {"completion"},
    {"batch_completion"},
    {"poll"},
    {"probe"},
    {"collective"},
    {"barrier", Category::synchronisation},
    {"communication"},
    {"thread_barrier", Category::synchronisation},
    {"lock", Category::synchronisation},
    {"io", Category::io},
    {"launch", Category::compute},
    {"launch_copy", Category::compute},
    {"gpu_synchronisation", Category::synchronisation},
    {"kernel", Category::gpu},
    {"communication_kernel"},
    {"copy", Category::gpu},
    {"task", Category::compute},
});
static_assert(kRoleFacts.size() == kRoleCount);

template <class T, class Rank>
void keep_highest(std::optional<T>& kept, const std::optional<T>& other, Rank rank) {
  if (other && (!kept || rank(*other) > rank(*kept))) kept = other;
}

}  // namespace

void MeaningHints::merge(const MeaningHints& more) {
  // Anything says more than compute or work, and a kernel outweighs a range of its name.
  keep_highest(category, more.category,
               [](Category one) { return std::pair(one != Category::compute, -static_cast<int>(one)); });
  keep_highest(role, more.role, std::identity());
  keep_highest(gpu_role, more.gpu_role, [](Role one) { return std::pair(is_gpu_work(one), one); });
  keep_highest(settled, more.settled,
               [](Meaning one) { return std::tuple(one.category, one.role, one.gpu_role, one.collective); });
}

std::string_view category_name(Category category) {
  return kCategoryNames.at(static_cast<std::size_t>(category));
}

std::string_view role_name(Role role) { return kRoleFacts.at(static_cast<std::size_t>(role)).name; }

std::optional<Category> category_named(std::string_view name) {
  const auto* found = std::ranges::find(kCategoryNames, name);
  if (found == kCategoryNames.end()) return std::nullopt;
  return static_cast<Category>(found - kCategoryNames.begin());
}

std::optional<Role> role_named(std::string_view name) {
  const auto* found = std::ranges::find(kRoleFacts, name, &RoleFacts::name);
  if (found == kRoleFacts.end()) return std::nullopt;
  return static_cast<Role>(found - kRoleFacts.begin());
}

Category category_of(Role role) { return kRoleFacts.at(static_cast<std::size_t>(role)).category; }

}  // namespace rankscope
