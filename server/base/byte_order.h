#pragma once

#include <bit>
#include <boost/endian/conversion.hpp>

namespace rankscope {

/// The number stored at `bytes`, which need not be aligned.
template <class Number>
Number load(const char* bytes, std::endian order) {
  using Order = boost::endian::order;
  const auto* first = reinterpret_cast<const unsigned char*>(bytes);
  return order == std::endian::big ? boost::endian::endian_load<Number, sizeof(Number), Order::big>(first)
                                   : boost::endian::endian_load<Number, sizeof(Number), Order::little>(first);
}

}  // namespace rankscope
