#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "common/error.h"

/// Values as bytes, for messages between ranks and for a store's manifest.
///
/// Numbers and plain structs are their bytes in memory. A container is a 64-bit count and its elements;
/// an optional is a byte and its value. Any other struct lists its members:
///
///     auto fields() { return std::tie(name, rows); }
///
/// or has them listed by an overload of `fields_of`.
namespace rankscope {

template <class T>
auto fields_of(T& value) -> decltype(value.fields()) {
  return value.fields();
}

namespace packing {

template <class T>
concept Listed = requires(T& value) { fields_of(value); };
template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Pair = requires { typename T::second_type; };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept PlainArray = requires(T& array) { array.resize(array.data() - array.data()); } &&
                     std::is_trivially_copyable_v<typename T::value_type>;

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (Listed<T>) {
    std::apply([&](auto&... field) { (put(out, field), ...); }, fields_of(const_cast<T&>(value)));
  } else if constexpr (Optional<T>) {
    put(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (Pair<T>) {
    put(out, value.first);
    put(out, value.second);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (PlainArray<T>) {
    put(out, std::uint64_t{value.size()});
    out.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof(typename T::value_type));
  } else {
    put(out, std::uint64_t{value.size()});
    for (const auto& element : value) put(out, element);
  }
}

inline void require(bool enough) {
  if (!enough) fail(ErrorCode::corrupt, "a packed value is cut short");
}

inline void take(std::string_view& in, void* to, std::size_t size) {
  require(size <= in.size());
  if (size > 0) std::memcpy(to, in.data(), size);
  in.remove_prefix(size);
}

template <class T>
void get(std::string_view& in, T& value) {
  if constexpr (Listed<T>) {
    std::apply([&](auto&... field) { (get(in, field), ...); }, fields_of(value));
  } else if constexpr (std::is_same_v<T, bool>) {
    std::uint8_t byte = 0;
    take(in, &byte, 1);
    value = byte != 0;
  } else if constexpr (Optional<T>) {
    bool present = false;
    get(in, present);
    if (present) get(in, value.emplace());
  } else if constexpr (Pair<T>) {
    get(in, value.first);
    get(in, value.second);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    take(in, static_cast<void*>(&value), sizeof value);
  } else {
    std::uint64_t count = 0;
    get(in, count);
    if constexpr (PlainArray<T>) {
      require(count <= in.size() / sizeof(typename T::value_type));
      value.resize(count);
      take(in, value.data(), count * sizeof(typename T::value_type));
    } else if constexpr (Map<T>) {
      for (typename T::key_type key{}; count > 0; --count, key = {}) {
        get(in, key);
        get(in, value[key]);
      }
    } else {
      for (; count > 0; --count) get(in, value.emplace_back());
    }
  }
}

}  // namespace packing

template <class T>
std::string pack(const T& value) {
  std::string bytes;
  packing::put(bytes, value);
  return bytes;
}

template <class T>
T unpack(std::string_view bytes) {
  T value{};
  packing::get(bytes, value);
  return value;
}

}  // namespace rankscope
