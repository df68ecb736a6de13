#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope {

/// A value of smpi/os, smpi/ois or smpi/or: seconds as a piecewise-linear function of bytes.
class Overhead {
 public:
  /// It holds for the sizes above its boundary, up to and with the next one.
  struct Piece {
    std::int32_t boundary = 0;
    double seconds = 0;
    double seconds_per_byte = 0;
  };

  /// In any order. Requires at least one.
  explicit Overhead(std::vector<Piece> pieces);
  /// Reads "0:2e-6:1e-9;1024:5us:4e-10" as SMPI does. Throws where SMPI would abort or read out of bounds.
  static Overhead parse(std::string_view text);

  /// How long SimGrid 3.32 lets the rank sleep.
  double seconds_at(double bytes) const;
  const std::vector<Piece>& pieces() const { return pieces_; }
  /// With six digits.
  std::string text() const;

 private:
  std::vector<Piece> pieces_;
};

}  // namespace rankscope
