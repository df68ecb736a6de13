#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/model/ids.h"

namespace rankscope {

/// As users write and read it: "compute", "communication", "synchronisation", "io", "gpu".
std::string_view category_name(Category category);

/// Assigns categories by name. A rule is a line "CATEGORY REGEX"; the first whose expression matches a whole
/// name counts. Blank lines and lines that start with `#` are skipped.
class CategoryRules {
 public:
  /// The user's rules come before the built-in ones. Throws, naming the line, if one is malformed.
  explicit CategoryRules(std::string_view user_rules);
  ~CategoryRules();

  std::optional<Category> match(std::string_view function) const;
  /// All the rules, for the key of a cache.
  const std::string& text() const { return text_; }

 private:
  struct Compiled;
  std::string text_;
  std::unique_ptr<Compiled> compiled_;
};

/// 0xRRGGBB, the same for a name in every trace. Waiting is red and orange, and work blue and violet, which
/// the common kinds of colour blindness leave apart.
std::uint32_t function_color(std::string_view name, Category category);

}  // namespace rankscope
