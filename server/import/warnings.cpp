#include "server/import/warnings.h"

#include <algorithm>

#include "common/text.h"

namespace rankscope {

Warning* WarningLog::find(std::string_view kind) {
  const auto found = std::ranges::find(warnings_, kind, &Warning::kind);
  return found == warnings_.end() ? nullptr : &*found;
}

void WarningLog::add(std::string_view kind, std::string_view message, std::uint64_t count) {
  constexpr std::size_t kLongestMessage = 2000;
  if (count == 0) return;
  if (Warning* known = find(kind)) {
    known->count += count;
  } else {
    warnings_.push_back({std::string(kind), count, to_utf8(message.substr(0, kLongestMessage))});
  }
}

void WarningLog::add(const WarningLog& later) {
  for (const Warning& warning : later.warnings_) add(warning.kind, warning.message, warning.count);
}

std::vector<Warning> WarningLog::sorted() const {
  std::vector<Warning> warnings = warnings_;
  std::ranges::sort(warnings, {}, &Warning::kind);
  return warnings;
}

}  // namespace rankscope
