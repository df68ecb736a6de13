#include "server/import/warnings.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

WarningLog::Entry* WarningLog::find(WarningKind kind) {
  const auto found = std::ranges::find(entries_, kind.name(), &Entry::kind);
  return found == entries_.end() ? nullptr : &*found;
}

void WarningLog::add(WarningKind kind, std::string_view message, std::uint64_t count) {
  if (Entry* known = find(kind); known != nullptr && !known->first.time) {
    known->count += count;
  } else {
    add(kind, Incident{.what = std::string(message), .offset = offset_}, count);
  }
}

void WarningLog::add(WarningKind kind, Incident first, std::uint64_t count) {
  if (count == 0) return;
  Entry* known = find(kind);
  if (known == nullptr) return entries_.push_back({std::string(kind.name()), count, std::move(first)});
  known->count += count;
  const auto order = [](const Incident& one) { return std::tie(one.time, one.what, one.where); };
  if (known->first.time ? order(first) < order(known->first)
                        : !first.time && first.offset < known->first.offset)
    known->first = std::move(first);
}

void WarningLog::add_share(const WarningLog& other) {
  for (const Entry& entry : other.entries_) add(WarningKind::stored(entry.kind), entry.first, entry.count);
}

void WarningLog::add(const WarningLog& later, Time shift) {
  for (Entry entry : later.entries_) {
    if (Entry* known = find(WarningKind::stored(entry.kind))) {
      known->count += entry.count;
      continue;
    }
    if (entry.first.time) entry.first.time = shifted(*entry.first.time, shift);
    entries_.push_back(std::move(entry));
  }
}

std::vector<Warning> WarningLog::sorted() const {
  constexpr std::size_t kLongestMessage = 2000;
  std::vector<Warning> warnings;
  for (const auto& [kind, count, first] : entries_) {
    std::string message = first.what;
    if (first.time)
      message +=
          fmt::format(" (first at {} ns{}{})", *first.time, first.where.empty() ? "" : ", ", first.where);
    warnings.push_back({kind, count, to_utf8(message.substr(0, kLongestMessage))});
  }
  std::ranges::sort(warnings, {}, &Warning::kind);
  return warnings;
}

}  // namespace rankscope
