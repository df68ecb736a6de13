#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/model/roles.h"

namespace rankscope {

/// Decides what functions are, from their names and from what the source says. Thread-safe.
///
/// A user's rule is a line "ROLE REGEX" or "CATEGORY REGEX"; the first whose expression matches a whole name
/// counts. A `#` starts a comment at the start of a line, and after a blank unless a digit or sign follows.
/// The user's rules outweigh the source, and that outweighs the built-in rules for GPU work alone.
class Rules {
 public:
  /// Throws, naming the line, if one is malformed.
  explicit Rules(std::string_view user_rules);
  ~Rules();

  Meaning meaning_of(std::string_view function, const MeaningHints& hints = {}) const;
  /// All the rules, for the key of a cache.
  const std::string& text() const { return text_; }

 private:
  struct Compiled;
  std::string text_;
  std::unique_ptr<Compiled> compiled_;
};

/// The meaning with that category, and with roles that go with it.
Meaning recategorised(Meaning meaning, Category category);

}  // namespace rankscope
