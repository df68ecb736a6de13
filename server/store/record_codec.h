#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "server/base/varint.h"
#include "server/store/checked_file.h"

/// Sequences of records, each field stored as its difference from a near value.
///
/// A record lists integer members in `fields()`. Each is taken relative to the same field of the record
/// before, but the `kNearFirst` fields after the first, which are relative to that. If it names `kSteady`
/// last fields that seldom change, a byte before them says whether they follow; such a record cannot gain
/// fields.
namespace rankscope {

template <class Record>
inline constexpr std::size_t kFieldCount = std::tuple_size_v<decltype(std::declval<Record&>().fields())>;

template <class Record>
inline constexpr std::size_t kVaryingFields = [] {
  if constexpr (requires { Record::kSteady; }) return kFieldCount<Record> - Record::kSteady;
  return kFieldCount<Record>;
}();

/// Calls `visit(field, base)` for each field in a range, with the value that it is stored relative to, which
/// `visit` updates. g++ inlines a `visit` for each field only if that is forced.
template <std::size_t kBegin, std::size_t kEnd, class Record, class Visit>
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
    (one.template operator()<kBegin + I>(), ...);
  }(std::make_index_sequence<kEnd - kBegin>());
}

template <class Record>
class RecordEncoder {
 public:
  [[gnu::flatten]] void add(const Record& record) {
    const std::size_t room = used_ + kCount * kLongestVarint + 1;
    if (bytes_.size() < room) grow(room);
    char* out = bytes_.data() + used_;
    auto& fields = const_cast<Record&>(record);
    const auto write = [&](auto field, std::uint64_t& base) __attribute__((always_inline)) {
      out = put_difference(out, static_cast<std::uint64_t>(field), base);
    };
    visit_fields<0, kVarying>(fields, bases_, write);
    if constexpr (kVarying < kCount) {
      std::uint64_t changes = 0;
      visit_fields<kVarying, kCount>(fields, bases_, [&](auto field, std::uint64_t base) {
        changes |= static_cast<std::uint64_t>(field) ^ base;
      });
      *out++ = static_cast<char>(changes != 0);
      if (changes != 0) visit_fields<kVarying, kCount>(fields, bases_, write);
    }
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
  static constexpr std::size_t kCount = kFieldCount<Record>;
  static constexpr std::size_t kVarying = kVaryingFields<Record>;

  [[gnu::noinline]] void grow(std::size_t room) { bytes_.resize(room * 3 / 2); }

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
    const auto take = [&](auto& field, std::uint64_t& base) __attribute__((always_inline)) {
      read(in, field, base);
    };
    visit_fields<0, kVarying>(record, bases_, take);
    if constexpr (kVarying < kCount) {
      if (in >= end_) inconsistent_store();
      if (*in++ != 0) visit_fields<kVarying, kCount>(record, bases_, take);
      visit_fields<kVarying, kCount>(record, bases_, []<class Field>(Field& field, std::uint64_t base) {
        field = static_cast<Field>(base);
      });
    }
    in_ = in;
    return true;
  }

 private:
  static constexpr std::size_t kCount = kFieldCount<Record>;
  static constexpr std::size_t kVarying = kVaryingFields<Record>;

  template <class Field>
  [[gnu::always_inline]] void read(const char*& in, Field& field, std::uint64_t& base) const {
    if (in >= end_) inconsistent_store();
    field = static_cast<Field>(get_difference(in, base));
  }
  [[gnu::noinline]] bool next_of_other_length(Record& record) {
    if (fields_ == 0) inconsistent_store();
    record = {};
    std::uint32_t number = 0;
    visit_fields<0, kCount>(record, bases_, [&](auto& field, std::uint64_t& base) {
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
