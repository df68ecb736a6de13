#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "server/formats/input/byte_block.h"

/// Strict JSON, scanned in place. A library parser needs whole valid documents and turns numbers into
/// doubles; here a fault must cost one event, and times must keep their digits.
namespace rankscope::chrome {

inline constexpr int kMostJsonDepth = 100;

constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// Requires a byte that is no space somewhere ahead.
inline const char* after_space(const char* at) {
  while (static_cast<unsigned char>(*at) <= ' ' && is_space(*at)) ++at;
  return at;
}

/// The text of a valid JSON value. Empty if the value is absent.
struct Json {
  std::string_view text;

  bool absent() const { return text.empty(); }
  bool is_object() const { return text.starts_with('{'); }
  /// A string without its quotes but with its escapes; nothing for null; any other value as it is.
  std::string_view scalar() const {
    if (text.starts_with('"')) return {text.data() + 1, text.size() - 2};
    return text == "null" ? std::string_view() : text;
  }
  /// As `scalar`, for an id or a count. Tools that rewrite JSON may turn 7 into 7.0.
  std::string_view whole() const { return text.ends_with(".0") ? text.substr(0, text.size() - 2) : scalar(); }
  /// As `scalar`, with the escapes undone.
  std::string string() const;
  /// Absent unless this is an object with that key.
  Json operator[](std::string_view key) const;
};

/// Appends the content of a valid string without its escapes. With `windows_path`, a backslash before a
/// letter other than u stands for itself.
void unescape(std::string_view content, std::string& to, bool windows_path = false);

/// Checks values and finds their ends. Each function returns the end of what starts at `at`, or null at a
/// fault. The text must be valid, or be followed by `ByteStream::kPadding` zero bytes; of valid text it
/// may still read `ByteBlock::kSize` bytes too many.
class JsonScanner {
 public:
  const char* value(const char* at, int depth = 0);

  /// Calls `visit(key, Json)` for each member, with the key's escapes left in.
  template <class Visit>
  const char* object(const char* at, Visit&& visit, int depth = 0) {
    return members(at, [&](std::string_view key, const char* start) {
      const char* const end = member_value(start, depth);
      if (end != nullptr) visit(key, Json{{start, end}});
      return end;
    });
  }

  /// For a value in an object at `depth`.
  const char* member_value(const char* at, int depth) {
    return *at == '"' ? string(at) : value(at, depth + 1);
  }

  /// As `object`, but `scan(key, start)` scans each value.
  template <class Scan>
  const char* members(const char* at, Scan&& scan) {
    at = after_space(at + 1);
    if (*at == '}') return at + 1;
    while (*at == '"') {
      const char* const key_end = string(at);
      if (key_end == nullptr) return nullptr;
      const char* const colon = after_space(key_end);
      if (*colon != ':') return fault_at(colon);
      const char* const end = scan(std::string_view(at + 1, key_end - 1), after_space(colon + 1));
      if (end == nullptr) return nullptr;
      at = after_space(end);
      if (*at != ',') return *at == '}' ? at + 1 : fault_at(at);
      at = after_space(at + 1);
    }
    return fault_at(at);
  }

  const char* string(const char* at) {
    for (++at;;) {
      const ByteBlock block(at);
      const std::uint32_t stops = block.equal('"') | block.equal('\\') | block.at_most(' ' - 1);
      if (stops == 0) {
        at += ByteBlock::kSize;
        continue;
      }
      at += std::countr_zero(stops);
      if (*at == '"') return at + 1;
      at = escape(at);
      if (at == nullptr) return nullptr;
    }
  }

  const char* escape(const char* at);

  /// Within `kFaultSlack` bytes of where the last scan that failed went wrong.
  const char* fault() const { return fault_; }
  static constexpr int kFaultSlack = 8;

 private:
  const char* array(const char* at, int depth);
  const char* number(const char* at);
  const char* word(const char* at, std::string_view expected);
  const char* fault_at(const char* at) {
    fault_ = at;
    return nullptr;
  }

  const char* fault_ = nullptr;
};

/// Calls `visit(key, Json)` for each member of `json`, if it is an object.
template <class Visit>
void for_each_member(Json json, Visit&& visit) {
  if (json.is_object()) JsonScanner().object(json.text.data(), visit);
}

}  // namespace rankscope::chrome
