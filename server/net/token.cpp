#include "server/net/token.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include <array>

#include "common/error.h"

namespace rankscope::net {

std::string make_token() {
  std::array<unsigned char, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) fail_system("make", "a random token");
  return lower_hex(bytes);
}

bool same_token(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string lower_hex(std::span<const unsigned char> bytes) {
  std::string hex;
  for (const unsigned char byte : bytes) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace rankscope::net
