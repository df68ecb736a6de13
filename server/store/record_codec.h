#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "server/store/checked_file.h"

/// Sequences of records, each field stored as its difference from a near value.
///
/// A record lists integer members in `fields()`. Each is taken relative to the same field of the record
/// before, but the `kNearFirst` fields after the first, which are relative to that.
namespace rankscope {

inline constexpr std::size_t kLongestVarint = 9;

/// A varint of n <= 8 bytes is (2 * value + 1) << (n - 1), so one load reads it without a loop.
/// Values above 56 bits are a zero byte and eight more. Needs kLongestVarint bytes of room.
[[gnu::always_inline]] inline char* put_varint(char* out, std::uint64_t value) {
  const auto size = static_cast<unsigned>((std::bit_width(value | 1) + 6) / 7);
  if (size > 8) [[unlikely]] {
    *out = 0;
    std::memcpy(out + 1, &value, 8);
    return out + 9;
  }
  const std::uint64_t word = (2 * value + 1) << (size - 1);
  std::memcpy(out, &word, 8);
  return out + size;
}

/// May load kLongestVarint bytes.
[[gnu::always_inline]] inline std::uint64_t get_varint(const char*& in) {
  std::uint64_t word = 0;
  std::memcpy(&word, in, 8);
  if ((word & 0xff) == 0) [[unlikely]] {
    std::memcpy(&word, in + 1, 8);
    in += 9;
    return word;
  }
  const int size = std::countr_zero(word) + 1;
  in += size;
  return word << (64 - 8 * size) >> (64 - 7 * size);
}

template <class Record>
inline constexpr std::size_t kFieldCount = std::tuple_size_v<decltype(std::declval<Record&>().fields())>;

/// Calls `visit(field, base)` for each field, with the value that it is stored relative to, which `visit`
/// updates. g++ inlines a `visit` for each field only if that is forced.
template <class Record, class Visit>
[[gnu::always_inline]] inline void visit_fields(Record& record,
                                                std::array<std::uint64_t, kFieldCount<Record>>& bases,
                                                Visit visit) {
  const auto fields = record.fields();
  const auto one = [&]<std::size_t I>() {
    // NOLINTNEXTLINE(misc-redundant-expression): it is always false only for some records.
    if constexpr (I > 0 && I <= Record::kNearFirst) bases[I] = bases[0];
    visit(std::get<I>(fields), bases[I]);
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (one.template operator()<I>(), ...);
  }(std::make_index_sequence<kFieldCount<Record>>());
}

template <class Record>
class RecordEncoder {
 public:
  [[gnu::flatten]] void add(Record record) {
    const std::size_t room = used_ + kFieldCount<Record> * kLongestVarint;
    if (bytes_.size() < room) bytes_.resize(room * 3 / 2);
    char* out = bytes_.data() + used_;
    visit_fields(
        record, bases_, [&](auto field, std::uint64_t& base) __attribute__((always_inline)) {
          const auto value = static_cast<std::uint64_t>(field);
          const std::uint64_t difference = value - std::exchange(base, value);
          out = put_varint(out, difference << 1 ^ -(difference >> 63));
        });
    used_ = out - bytes_.data();
    ++count_;
  }
  std::string_view bytes() const { return {bytes_.data(), used_}; }
  std::uint64_t count() const { return count_; }
  void clear() {
    used_ = 0;
    bases_ = {};
    count_ = 0;
  }

 private:
  std::string bytes_;
  std::size_t used_ = 0;
  std::array<std::uint64_t, kFieldCount<Record>> bases_{};
  std::uint64_t count_ = 0;
};

/// Reads bytes that came from a CheckedFile.
template <class Record>
class RecordDecoder {
 public:
  RecordDecoder() = default;
  /// Of the `fields` that each was written with, those that a Record lacks are skipped. Those that it has
  /// beyond them keep their defaults.
  explicit RecordDecoder(std::string_view bytes, std::uint32_t fields = kFieldCount<Record>)
      : in_(bytes.data()), end_(in_ + bytes.size()), fields_(fields) {}

  /// False at the end.
  [[gnu::flatten]] bool next(Record& record) {
    if (in_ >= end_) return false;
    if (fields_ != kFieldCount<Record>) [[unlikely]]
      return next_of_other_length(record);
    const char* in = in_;
    visit_fields(
        record, bases_, [&](auto& field, std::uint64_t& base) __attribute__((always_inline)) {
          read(in, field, base);
        });
    in_ = in;
    return true;
  }

 private:
  template <class Field>
  [[gnu::always_inline]] void read(const char*& in, Field& field, std::uint64_t& base) const {
    if (in >= end_) inconsistent_store();
    const std::uint64_t zigzag = get_varint(in);
    base += zigzag >> 1 ^ -(zigzag & 1);
    field = static_cast<Field>(base);
  }
  [[gnu::noinline]] bool next_of_other_length(Record& record) {
    if (fields_ == 0) inconsistent_store();
    record = {};
    std::uint32_t number = 0;
    visit_fields(record, bases_, [&](auto& field, std::uint64_t& base) {
      if (number++ < fields_) read(in_, field, base);
    });
    for (std::uint64_t skipped = 0; number < fields_; ++number) read(in_, skipped, skipped);
    return true;
  }

  const char* in_ = nullptr;
  const char* end_ = nullptr;
  std::uint32_t fields_ = kFieldCount<Record>;
  std::array<std::uint64_t, kFieldCount<Record>> bases_{};
};

}  // namespace rankscope
