#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "server/store/layout.h"

namespace rankscope {

/// Counts warnings by kind, and keeps the first message of each.
class WarningLog {
 public:
  void add(std::string_view kind, std::string_view message, std::uint64_t count = 1);
  /// Calls `describe` only for the first of a kind.
  template <class Describe>
  void add_lazily(std::string_view kind, Describe describe) {
    if (Warning* known = find(kind)) {
      ++known->count;
    } else {
      add(kind, describe());
    }
  }
  void add(const WarningLog& later);
  /// In the order of their kinds.
  std::vector<Warning> sorted() const;

  auto fields() { return std::tie(warnings_); }

 private:
  Warning* find(std::string_view kind);

  std::vector<Warning> warnings_;
};

}  // namespace rankscope
