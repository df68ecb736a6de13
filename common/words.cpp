#include "common/words.h"

#include <cctype>

#include "common/error.h"

namespace rankscope {
namespace {

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool is_blank(char c) { return is_among(c, " \t\r\n"); }

char take_character(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  return first;
}

/// Moves what stands before the closing `quote` from `rest` to `word`.
void take_quoted(std::string_view& rest, char quote, std::string& word) {
  while (!rest.empty()) {
    const char c = take_character(rest);
    if (c == quote) return;
    const bool escapes = c == '\\' && quote == '"' && !rest.empty() && is_among(rest[0], "\"\\$`");
    word += escapes ? take_character(rest) : c;
  }
  fail(ErrorCode::bad_request, "a quote ({}) is not closed; add the closing one", quote);
}

std::string take_word(std::string_view& rest) {
  std::string word;
  while (!rest.empty() && !is_blank(rest[0])) {
    const char c = take_character(rest);
    if (c == '\'' || c == '"') {
      take_quoted(rest, c, word);
    } else {
      word += c == '\\' && !rest.empty() ? take_character(rest) : c;
    }
  }
  return word;
}

/// Backslashes mean the same in all shells; quotes do not.
std::string escape_all_but(std::string_view word, std::string_view kept) {
  if (word.empty()) return "''";
  std::string escaped;
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      escaped += "'\n'";
    } else {
      if (byte < 0x80 && std::isalnum(byte) == 0 && !is_among(c, "_-./:,@=+") && !is_among(c, kept)) {
        escaped += '\\';
      }
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

Words split_words(std::string_view line) {
  Words words;
  while (!line.empty() && line[0] != '#') {
    if (is_blank(line[0])) {
      line.remove_prefix(1);
    } else {
      words.push_back(take_word(line));
    }
  }
  return words;
}

std::string quote_word(std::string_view word) { return escape_all_but(word, ""); }

std::string quote_path(std::string_view path) { return escape_all_but(path, "~*?[]"); }

}  // namespace rankscope
