#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rankscope::mpe {

/// Without leading and trailing white space.
std::string_view trimmed(std::string_view text);

/// The trimmed text of a fixed-size field, which ends at its first NUL.
std::string_view field_text(std::string_view field);

/// `word` must be in lower case.
bool contains_word(std::string_view text, std::string_view word);

/// 0xRRGGBB for an X11 name such as "Light Blue" or "blue:gray3".
std::optional<std::uint32_t> named_color(std::string_view name);

}  // namespace rankscope::mpe
