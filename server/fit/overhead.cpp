#include "server/fit/overhead.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/error.h"

namespace rankscope {
namespace {

/// Without the empty ones, which SMPI skips too.
std::vector<std::string_view> split_fields(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    if (end > begin) fields.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return fields;
}

/// Takes a number from the front of `text`.
template <class Number>
bool take_number(std::string_view& text, Number& number) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

double parse_seconds(std::string_view field) {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array<Unit, 10> kUnits = {{{"", 1},
                                            {"w", 604'800},
                                            {"d", 86'400},
                                            {"h", 3600},
                                            {"m", 60},
                                            {"s", 1},
                                            {"ms", 1e-3},
                                            {"us", 1e-6},
                                            {"ns", 1e-9},
                                            {"ps", 1e-12}}};
  std::string_view rest = field;
  double number = 0;
  const bool is_number = take_number(rest, number) && std::isfinite(number);
  const auto* unit = std::ranges::find(kUnits, rest, &Unit::first);
  if (!is_number || unit == kUnits.end())
    fail(ErrorCode::bad_request, "SMPI cannot read '{}' as seconds; write it as in 2e-6 or 2us", field);
  return number * unit->second;
}

Overhead::Piece parse_piece(std::string_view text) {
  std::vector<std::string_view> fields = split_fields(text, ':');
  Overhead::Piece piece;
  // Whatever follows the boundary's digits is ignored, so "1e3" is 1.
  if (fields.size() < 3 || !take_number(fields[0], piece.boundary) || piece.boundary < 0) {
    fail(ErrorCode::bad_request,
         "'{}' is no piece of an SMPI overhead; write BYTES:SECONDS:SECONDS_PER_BYTE, with BYTES below 2^31",
         text);
  }
  for (const std::string_view unused : std::vector(fields.begin() + 3, fields.end())) parse_seconds(unused);
  return {piece.boundary, parse_seconds(fields[1]), parse_seconds(fields[2])};
}

}  // namespace

Overhead::Overhead(std::vector<Piece> pieces) : pieces_(std::move(pieces)) {
  std::ranges::stable_sort(pieces_, {}, &Piece::boundary);
}

Overhead Overhead::parse(std::string_view text) {
  std::vector<Piece> pieces;
  for (const std::string_view piece : split_fields(text, ';')) pieces.push_back(parse_piece(piece));
  if (pieces.empty()) pieces.emplace_back();  // No overhead.
  return Overhead(std::move(pieces));
}

double Overhead::seconds_at(double bytes) const {
  constexpr double kClockPrecision = 1e-9;
  const auto above =
      std::ranges::partition_point(pieces_, [&](const Piece& piece) { return piece.boundary < bytes; });
  const Piece& piece = above == pieces_.begin() ? *above : *std::prev(above);
  const double seconds = piece.seconds + piece.seconds_per_byte * bytes;
  return seconds > 0 ? std::max(seconds, kClockPrecision) : 0;
}

std::string Overhead::text() const {
  std::string text;
  for (const auto& [boundary, seconds, per_byte] : pieces_)
    text += fmt::format("{}{}:{:.6g}:{:.6g}", text.empty() ? "" : ";", boundary, seconds, per_byte);
  return text;
}

}  // namespace rankscope
