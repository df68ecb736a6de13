#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rankscope::net {

/// "HOST" or "HOST:PORT"; an IPv6 address stands in brackets.
struct Authority {
  std::string host;  // In lower case, without brackets.
  std::optional<unsigned short> port;

  static std::optional<Authority> parse(std::string_view text);
  std::string text() const;
  bool operator==(const Authority&) const = default;
};

/// An http or https address of a folder.
struct Url {
  bool secure = false;
  Authority authority;     // Without the scheme's default port.
  std::string path = "/";  // Begins and ends with a slash.

  /// Nothing for another scheme, or if there is a user, a query or a fragment.
  static std::optional<Url> parse(std::string_view text);
  std::string text() const;
};

/// Spells out all but letters, digits and "-._~", as in "%2F".
std::string percent_encode(std::string_view text);

}  // namespace rankscope::net
