#include "server/store/attribute_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace rankscope {
namespace {

struct JsonMember {
  std::string_view key;  ///< Without its quotes.
  std::string_view value;
};

/// The place of the quote that closes the string which opens at `place`, or one past the text.
std::size_t closing_quote(std::string_view json, std::size_t place) {
  for (++place; place < json.size() && json[place] != '"';) place += json[place] == '\\' ? 2 : 1;
  return place;
}

std::string_view without_blanks_around(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Of the outermost object. It goes by the text, since a parser would round the numbers.
std::vector<JsonMember> members_in(std::string_view json) {
  std::vector<JsonMember> members;
  std::string_view last_string;
  std::size_t value_begin = 0;  // 0 outside the values.
  for (std::size_t place = 0, depth = 0; place < json.size(); ++place) {
    const char c = json[place];
    if (c == '"') {
      const std::size_t opening = std::exchange(place, closing_quote(json, place));
      if (value_begin == 0) last_string = json.substr(opening + 1, place - opening - 1);
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if (depth == 1 && c == ':') {
      value_begin = place + 1;
    } else if (depth == 1 && value_begin != 0 && (c == ',' || c == '}')) {
      members.push_back({last_string, without_blanks_around(json.substr(value_begin, place - value_begin))});
      value_begin = 0;
    } else if (c == '}' || c == ']') {
      --depth;
    }
  }
  return members;
}

}  // namespace

std::string with_unique_keys(std::string object) {
  std::vector<JsonMember> members = members_in(object);
  std::ranges::sort(members, {}, &JsonMember::key);
  if (std::ranges::adjacent_find(members, {}, &JsonMember::key) == members.end()) return object;

  struct Key {
    const JsonMember* last = nullptr;
    int renamed = 0;
  };
  members = members_in(object);
  std::map<std::string_view, Key> keys;
  for (const JsonMember& member : members) keys[member.key].last = &member;
  std::string unique;
  for (const JsonMember& member : members) {
    Key& key = keys.at(member.key);
    if (&member != key.last && member.value == key.last->value) continue;
    std::string name(member.key);
    while (&member != key.last && keys.contains(name)) {
      name = ++key.renamed == 1 ? fmt::format("{} (earlier)", member.key)
                                : fmt::format("{} (earlier {})", member.key, key.renamed);
    }
    unique += fmt::format("{}\"{}\":{}", unique.empty() ? '{' : ',', name, member.value);
  }
  return unique + '}';
}

}  // namespace rankscope
