#include "client/output/picture_file.h"

#include <algorithm>
#include <array>

#include "client/output/download.h"

namespace rankscope::client {
namespace {

using namespace std::string_view_literals;

/// A comment, and what it is put before: the last part of a file of that format.
struct Signature {
  std::string_view comment;
  std::string_view before;
};

constexpr std::array kSignatures = {
    // A PNG chunk: its length, type, text and CRC.
    Signature{"\0\0\0\x1a"
              "tEXtComment\0Drawn by rankscope\xb5\x1a\xa7\xb4"sv,
              "\0\0\0\0IEND"sv},
    Signature{"<!-- Drawn by rankscope -->\n", "</svg>"},
    Signature{"% Drawn by rankscope\n", "startxref"},
};

/// Enough for a signature and the end of any format. An editor that adds to a picture moves it out of these.
constexpr std::size_t kSignedBytes = 80;

bool is_signed_picture(const std::filesystem::path& file) {
  const std::string end = last_bytes(file, kSignedBytes);
  return std::ranges::any_of(kSignatures, [&](const Signature& signature) {
    return end.find(std::string(signature.comment).append(signature.before)) != std::string::npos;
  });
}

}  // namespace

std::string signed_picture(std::string picture) {
  const std::size_t end = picture.size() - std::min(picture.size(), kSignedBytes);
  for (const auto& [comment, before] : kSignatures) {
    if (picture.find(before, end) != std::string::npos)
      return std::move(picture.insert(picture.rfind(before), comment));
  }
  return picture;
}

void write_picture(const std::filesystem::path& path, std::string_view picture,
                   const std::vector<std::string>& sources) {
  write_whole(path, picture, {.name = "picture", .is_own = is_signed_picture}, sources);
}

}  // namespace rankscope::client
