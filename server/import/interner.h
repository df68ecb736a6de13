#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rankscope {

/// Numbers texts in the order in which they are first seen.
class Interner {
 public:
  /// The text's number, and whether it is new.
  std::pair<std::uint32_t, bool> intern(std::string_view text) {
    if (const auto found = numbers_.find(text); found != numbers_.end()) return {found->second, false};
    return {numbers_.emplace(text, static_cast<std::uint32_t>(numbers_.size())).first->second, true};
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> numbers_;
};

}  // namespace rankscope
