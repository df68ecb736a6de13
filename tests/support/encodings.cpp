#include "tests/support/encodings.h"

#include <zlib.h>

#include "common/compression.h"

namespace rankscope::testing {
namespace {

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) wide += {big_endian ? '\0' : c, big_endian ? c : '\0'};
  return wide;
}

std::string deflated(std::string_view bytes, int window_bits) {
  z_stream stream{};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

std::string gzipped(std::string_view bytes) { return deflated(bytes, MAX_WBITS + 16); }

std::string zlib_packed(std::string_view bytes) { return deflated(bytes, MAX_WBITS); }

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::vector<std::pair<std::string, std::string>> ordinary_forms(std::string_view text) {
  const std::string crlf = replaced(text, "\n", "\r\n");
  const std::size_t half = text.size() / 2;
  return {
      {"byte order mark", "\xef\xbb\xbf" + std::string(text)},
      {"CRLF", crlf},
      {"CR", replaced(text, "\n", "\r")},
      {"blank lines", "\n \n" + replaced(text, "\n", "\n\n")},
      {"tabs around lines", replaced(text, "\n", "\t\n\t")},
      {"no last newline", std::string(text.substr(0, text.find_last_not_of('\n') + 1))},
      {"UTF-16 from PowerShell", as_utf16(crlf, false)},
      {"big-endian UTF-16", as_utf16(text, true)},
      {"gzip in two members", gzipped(text.substr(0, half)) + gzipped(text.substr(half))},
      {"zstd", compress(text)},
  };
}

}  // namespace rankscope::testing
