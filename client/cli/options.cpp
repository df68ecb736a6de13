#include "client/cli/options.h"

#include <algorithm>
#include <limits>

#include "common/ascii.h"
#include "common/error.h"

namespace rankscope::client {

Option& Options::value(std::string names, std::string value_name, std::string help,
                       std::function<void(const std::string&)> take) {
  list_.push_back({std::move(names), std::move(value_name), std::move(help), std::move(take), group_});
  return list_.back();
}

Option& Options::flag(std::string names, std::string help, std::function<void()> take) {
  return value(std::move(names), "", std::move(help), [set = std::move(take)](const std::string&) { set(); });
}

Option& Options::flag(std::string names, std::string help, bool& target) {
  return flag(std::move(names), std::move(help), [&target] { target = true; });
}

Option& Options::text(std::string names, std::string value_name, std::string help, std::string& target) {
  return value(std::move(names), std::move(value_name), std::move(help),
               [&target](const std::string& word) { target = word; });
}

Option& Options::number(std::string names, std::string help, std::uint32_t& target, std::uint32_t least,
                        std::uint32_t most) {
  if (target >= least && target > 0) help += fmt::format(" (default: {})", target);
  return value(std::move(names), "N", std::move(help),
               [&target, least, most](const std::string& word) { target = parse_number(word, least, most); });
}

Option& Options::number(std::string names, std::string help, std::optional<std::uint32_t>& target) {
  return value(std::move(names), "N", std::move(help), [&target](const std::string& word) {
    target = parse_number(word, 0, std::numeric_limits<std::uint32_t>::max());
  });
}

Option& Options::choose(std::string names, std::string help, const Words& words,
                        std::function<void(std::size_t)> take) {
  std::string listed;
  for (const std::string& word : words) listed.append(listed.empty() ? "" : "|").append(word);
  return value(std::move(names), listed, std::move(help),
               [words, listed, set = std::move(take)](const std::string& word) {
                 const auto found = std::ranges::find(words, word);
                 if (found == words.end())
                   fail(ErrorCode::bad_request, "'{}' is unknown; choose {}", word, listed);
                 set(found - words.begin());
               });
}

std::uint64_t parse_number(std::string_view text, std::uint64_t least, std::uint64_t most) {
  const auto number = number_from<std::uint64_t>(text);
  if (!number || *number < least || *number > most) {
    fail(ErrorCode::bad_request, "'{}' will not do; give a whole number from {} to {}", text, least, most);
  }
  return *number;
}

}  // namespace rankscope::client
