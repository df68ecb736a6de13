#include "server/formats/chrome/repair.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/chrome/json.h"
#include "server/formats/input/byte_stream.h"

namespace rankscope::chrome {
namespace {

constexpr std::size_t kMostKeyBytes = 200;

std::string_view without_leading_space(std::string_view text) {
  text.remove_prefix(std::ranges::find_if_not(text, is_space) - text.begin());
  return text;
}

bool starts_with_any(std::string_view text, std::string_view bytes) {
  return !text.empty() && bytes.find(text[0]) != std::string_view::npos;
}

/// Takes a key and its colon from `text`. Either quote may be missing.
bool take_key(std::string_view& text, std::string_view& key) {
  const bool quoted = text.starts_with('"');
  const std::string_view rest = text.substr(quoted ? 1 : 0);
  const std::size_t length = rest.substr(0, kMostKeyBytes).find_first_of(quoted ? "\"" : "\":,{}[]");
  if (length == std::string_view::npos) return false;
  const std::string_view after = without_leading_space(rest.substr(length + (rest[length] == '"' ? 1 : 0)));
  if (!after.starts_with(':')) return false;
  key = rest.substr(0, length);
  text = after.substr(1);
  return true;
}

/// Whether a quote that `after` follows ends its string, in a container that `closer` ends.
bool ends_string(std::string_view after, char closer) {
  after = without_leading_space(after);
  const bool comma = after.starts_with(',');
  if (comma) after = without_leading_space(after.substr(1));
  if (after.empty() || (comma && closer != '}')) return true;
  if (after[0] == closer) {
    after = without_leading_space(after.substr(1));
    return after.empty() || starts_with_any(after, ",]}");
  }
  std::string_view key;
  return (comma || after[0] == '"') && take_key(after, key);
}

class Repairer {
 public:
  Repairer(std::string_view text, std::string& out) : rest_(text), out_(out) {}

  std::size_t remaining() const { return rest_.size(); }

  bool value(char closer, int depth) {
    rest_ = without_leading_space(rest_);
    if (rest_.starts_with('{')) return container('}', depth);
    if (rest_.starts_with('[')) return container(']', depth);
    return rest_.starts_with('"') ? string(closer) : bare_word();
  }

 private:
  bool container(char closer, int depth) {
    if (depth >= kMostJsonDepth) return false;
    out_ += rest_[0];
    rest_.remove_prefix(1);
    for (bool first = true;; first = false) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(", \t\r\n"), rest_.size()));
      if (rest_.starts_with(closer)) break;
      if (rest_.empty() || starts_with_any(rest_, "]}")) return false;
      if (!first) out_ += ',';
      if (closer == '}' && !key()) return false;
      if (!value(closer, depth + 1)) return false;
    }
    out_ += closer;
    rest_.remove_prefix(1);
    return true;
  }

  bool key() {
    std::string_view name;
    if (!take_key(rest_, name)) return false;
    append_quoted(name, false);
    out_ += ':';
    return true;
  }

  bool string(char closer) {
    bool escapes_valid = true;
    for (std::size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == '"' && ends_string(rest_.substr(i + 1), closer)) {
        append_quoted(rest_.substr(1, i - 1), escapes_valid);
        rest_.remove_prefix(i + 1);
        return true;
      }
      if (rest_[i] != '\\' || !escapes_valid) continue;
      // One backslash that escapes nothing shows that none of them does.
      escapes_valid = JsonScanner().escape(&rest_[i]) != nullptr;
      if (escapes_valid) ++i;
    }
    return false;
  }

  bool bare_word() {
    std::string_view word = rest_.substr(0, rest_.find_first_of(",\"{}[]\n"));
    rest_.remove_prefix(word.size());
    while (!word.empty() && is_space(word.back())) word.remove_suffix(1);
    if (word.empty()) {
      out_ += "null";
    } else if (JsonScanner().value(word.data()) == word.data() + word.size()) {
      out_ += word;
    } else {
      append_quoted(word, false);
    }
    return true;
  }

  void append_quoted(std::string_view content, bool keep_escapes) {
    out_ += '"';
    for (std::size_t i = 0; i < content.size(); ++i) {
      const auto byte = static_cast<unsigned char>(content[i]);
      if (byte < ' ') {
        out_ += fmt::format("\\u{:04x}", byte);
      } else if (byte == '\\' && keep_escapes) {
        out_ += content.substr(i++, 2);
      } else {
        if (byte == '\\' || byte == '"') out_ += '\\';
        out_ += content[i];
      }
    }
    out_ += '"';
  }

  std::string_view rest_;
  std::string& out_;
};

}  // namespace

std::size_t repair_json(std::string_view text, std::string& repaired) {
  repaired.clear();
  Repairer repairer(text, repaired);
  if (!repairer.value('}', 0)) return 0;
  repaired.append(ByteStream::kPadding, '\0');
  return text.size() - repairer.remaining();
}

}  // namespace rankscope::chrome
