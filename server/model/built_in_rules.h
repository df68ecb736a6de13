#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/model/roles.h"

namespace rankscope {

/// Gives the functions whose whole name matches `expression` a role, a category or both.
struct Rule {
  std::optional<Role> role;
  std::string expression;
  std::optional<Category> category;  ///< Absent: that of the role.
};

/// The first that matches counts.
std::vector<Rule> built_in_rules();

}  // namespace rankscope
