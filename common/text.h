#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope {

/// Whether `text` has only the bytes from space to tilde.
bool is_printable_ascii(std::string_view text);

/// Valid UTF-8 is unchanged; any other byte is read as Latin-1.
std::string to_utf8(std::string_view bytes);

/// The same JSON value in valid UTF-8, without the control characters that JSON lets stand as they are.
std::string printable_json(std::string_view json);

/// Safe for a terminal: control characters are spelled out, as in "\x1b".
std::string printable(std::string_view text);

/// Orders runs of digits by value, so that "rank2" comes before "rank10". A total order.
bool natural_less(std::string_view left, std::string_view right);

/// For people: "512 B", "1.50 MB".
std::string readable_bytes(std::uint64_t bytes);

}  // namespace rankscope
