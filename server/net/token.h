#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rankscope::net {

/// 128 random bits, in hex.
std::string make_token();

/// Takes a time that depends only on the lengths.
bool same_token(std::string_view left, std::string_view right);

std::string lower_hex(std::span<const unsigned char> bytes);

}  // namespace rankscope::net
