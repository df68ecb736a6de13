#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace rankscope::client {

/// The plain members of a JSON object.
struct JsonRecord {
  std::map<std::string, std::variant<bool, std::int64_t, std::string>> members;

  /// False, 0 or empty if the member is missing or of another type.
  template <class T>
  T get(const std::string& name) const {
    const auto member = members.find(name);
    const T* value = member == members.end() ? nullptr : std::get_if<T>(&member->second);
    return value != nullptr ? *value : T{};
  }
};

/// Reads one object, or an array of them. Nothing if `json` is anything else.
std::optional<std::vector<JsonRecord>> parse_json_records(std::string_view json);

/// Reads an array of strings. Nothing if `json` is anything else.
std::optional<std::vector<std::string>> parse_json_texts(std::string_view json);

bool is_json_object(std::string_view text);

}  // namespace rankscope::client
