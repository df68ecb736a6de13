#include "client/lib/json_records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace rankscope::client {
namespace {

JsonRecord to_record(const nlohmann::json& object) {
  JsonRecord record;
  for (const auto& [name, value] : object.items()) {
    if (value.is_boolean()) record.members[name] = value.get<bool>();
    if (value.is_number_integer()) record.members[name] = value.get<std::int64_t>();
    if (value.is_string()) record.members[name] = value.get<std::string>();
  }
  return record;
}

}  // namespace

std::optional<std::vector<JsonRecord>> parse_json_records(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  if (document.is_object()) return std::vector{to_record(document)};
  if (!document.is_array()) return std::nullopt;
  std::vector<JsonRecord> records;
  for (const auto& element : document) {
    if (!element.is_object()) return std::nullopt;
    records.push_back(to_record(element));
  }
  return records;
}

std::optional<std::vector<std::string>> parse_json_texts(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  const auto is_text = [](const nlohmann::json& element) { return element.is_string(); };
  if (!document.is_array() || !std::all_of(document.begin(), document.end(), is_text)) return std::nullopt;
  return document.get<std::vector<std::string>>();
}

bool is_json_object(std::string_view text) {
  // The parser takes a zero byte for the end of its input.
  return text.starts_with('{') && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text);
}

}  // namespace rankscope::client
