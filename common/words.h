#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

using Words = std::vector<std::string>;

/// Splits as a POSIX shell does, with quotes, backslashes and `#` comments, but expands nothing.
/// Throws if a quote is left open.
Words split_words(std::string_view line);

/// One word for any common shell (sh, csh, fish), which will expand nothing in it.
std::string quote_word(std::string_view word);

/// The same, except that the shell will expand a leading `~` and wildcards.
std::string quote_path(std::string_view path);

}  // namespace rankscope
