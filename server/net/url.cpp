#include "server/net/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace rankscope::net {
namespace {

bool is_alphanumeric_or(std::string_view others, char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || others.find(c) != std::string_view::npos;
}

bool all_alphanumeric_or(std::string_view others, std::string_view text) {
  return std::ranges::all_of(text, [&](char c) { return is_alphanumeric_or(others, c); });
}

std::string_view scheme_of(bool secure) { return secure ? "https://" : "http://"; }

}  // namespace

std::optional<Authority> Authority::parse(std::string_view text) {
  Authority authority;
  if (const auto colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data() + colon + 1, end, authority.port.emplace());
    if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (text.empty() || !all_alphanumeric_or(bracketed ? ":." : "-._", text)) return std::nullopt;
  for (const unsigned char c : text) authority.host += static_cast<char>(std::tolower(c));
  return authority;
}

std::string Authority::text() const {
  const std::string name = host.find(':') == std::string::npos ? host : fmt::format("[{}]", host);
  return port ? fmt::format("{}:{}", name, *port) : name;
}

std::optional<Url> Url::parse(std::string_view text) {
  const bool secure = text.starts_with(scheme_of(true));
  if (!text.starts_with(scheme_of(secure))) return std::nullopt;
  text.remove_prefix(scheme_of(secure).size());
  const auto slash = std::min(text.find('/'), text.size());
  auto authority = Authority::parse(text.substr(0, slash));
  std::string path(text.substr(slash));
  if (!authority || !all_alphanumeric_or("/-._~%!$&'()*+,;=:@", path)) return std::nullopt;
  if (authority->port == (secure ? 443 : 80)) authority->port.reset();
  if (!path.ends_with('/')) path += '/';
  return Url{secure, *authority, path};
}

std::string Url::text() const { return fmt::format("{}{}{}", scheme_of(secure), authority.text(), path); }

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += is_alphanumeric_or("-._~", c) ? std::string(1, c)
                                             : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

}  // namespace rankscope::net
