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
  [[gnu::always_inline]] std::string_view scalar() const {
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

/// What stands before a value in an object, such as `{"ph": ` or `, "name": `, or what closes the object.
struct Lead {
  std::uint32_t length = 0;     ///< 0 at a fault.
  std::uint32_t key_begin = 0;  ///< After its quote. 0 where the object closes.
  std::uint32_t key_end = 0;
};

/// Checks values and finds their ends. Each function returns the end of what starts at `at`, or null at a
/// fault. The text must be valid, or be followed by `ByteStream::kPadding` zero bytes; of valid text it
/// may still read `ByteBlock::kSize` bytes too many.
class JsonScanner {
 public:
  struct ScannedLeads {
    static Lead next(JsonScanner& scanner, const char* at, bool is_first) {
      return scanner.lead(at, is_first);
    }
  };

  const char* value(const char* at, int depth = 0);

  /// Calls `visit(key, Json)` for each member, with the key's escapes left in.
  template <class Visit, class Leads = ScannedLeads>
  const char* object(const char* at, Visit&& visit, int depth = 0, Leads&& leads = {}) {
    const auto scan = [&](std::string_view key, const char* start) {
      const char* const end = member_value(start, depth);
      if (end != nullptr) visit(key, Json{{start, end}});
      return end;
    };
    return members(at, scan, leads);
  }

  /// For a value in an object at `depth`.
  const char* member_value(const char* at, int depth) {
    return *at == '"' ? string(at) : value(at, depth + 1);
  }

  /// As `object`, but `scan(key, start)` scans each value.
  template <class Scan, class Leads>
  const char* members(const char* at, Scan&& scan, Leads& leads) {
    for (bool is_first = true; at != nullptr; is_first = false) {
      const auto [length, key_begin, key_end] = leads.next(*this, at, is_first);
      if (key_begin == 0) return length == 0 ? nullptr : at + length;
      at = scan(std::string_view(at + key_begin, at + key_end), after_space(at + length));
    }
    return nullptr;
  }

  /// `start` is at the object's brace, or at the end of a value.
  Lead lead(const char* start, bool is_first) {
    const auto place = [start](const char* at) { return static_cast<std::uint32_t>(at - start); };
    const auto fault = [this](const char* at) { return fault_ = at, Lead(); };
    const char* at = after_space(is_first ? start + 1 : start);
    if (*at == '}') return {place(at + 1)};
    if (!is_first) {
      if (*at != ',') return fault(at);
      at = after_space(at + 1);
    }
    if (*at != '"') return fault(at);
    const char* const key_end = string(at);
    if (key_end == nullptr) return {};
    const char* const colon = after_space(key_end);
    if (*colon != ':') return fault(colon);
    return {place(after_space(colon + 1)), place(at + 1), place(key_end - 1)};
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
