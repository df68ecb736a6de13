#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

/// Protobuf messages without their schemas, for files that are too large to parse whole, and whose strings
/// need not be UTF-8.
namespace rankscope::wire {

/// A tag holds a field's number and its type, so a field of an unexpected type is just an unknown one.
constexpr std::uint32_t varint(std::uint32_t field) { return field << 3; }
constexpr std::uint32_t fixed64(std::uint32_t field) { return field << 3 | 1; }
constexpr std::uint32_t delimited(std::uint32_t field) { return field << 3 | 2; }
constexpr std::uint32_t fixed32(std::uint32_t field) { return field << 3 | 5; }
constexpr std::uint32_t field_of(std::uint32_t tag) { return tag >> 3; }
constexpr bool is_delimited(std::uint32_t tag) { return tag == delimited(field_of(tag)); }

/// Thrown for bytes that are no message. Whoever catches it knows the place.
struct Malformed {};

/// A field up to its content, if it has any.
struct FieldHead {
  static constexpr std::size_t kMostBytes = 20;

  std::uint32_t tag = 0;
  std::uint64_t number = 0;  ///< The value, or the length of the content.
  std::size_t size = 0;

  std::uint64_t content_size() const { return is_delimited(tag) ? number : 0; }
};

/// Nothing if `bytes` do not start with a whole one.
std::optional<FieldHead> head_of(std::string_view bytes);

bool is_message(std::string_view bytes);

/// The fields of a message of under 2 GiB, which must outlive it.
///
///     for (Fields field(message); field.next();)
///       if (field.tag() == delimited(2)) name = field.bytes();
class Fields {
 public:
  explicit Fields(std::string_view message)
      : message_(message),
        input_(reinterpret_cast<const std::uint8_t*>(message.data()), static_cast<int>(message.size())) {}

  /// False at the end. Throws Malformed.
  [[gnu::always_inline]] bool next() {
    begin_ = position();
    if (begin_ == message_.size()) return false;
    if (!read_head()) throw Malformed();
    if (!is_delimited(tag_)) return true;
    if (number_ > message_.size() - position()) throw Malformed();
    bytes_ = {message_.data() + position(), number_};
    return input_.Skip(static_cast<int>(number_));
  }

  std::uint32_t tag() const { return tag_; }
  std::uint64_t number() const { return number_; }
  std::int64_t integer() const { return static_cast<std::int64_t>(number_); }
  double real() const { return std::bit_cast<double>(number_); }
  std::string_view bytes() const { return bytes_; }
  /// The field as it is written, with its tag.
  std::string_view whole() const { return {message_.data() + begin_, position() - begin_}; }

  /// Calls `take` with the number, or with each one if the field is packed. `element` is the unpacked tag.
  template <class Take>
  void for_each_number(std::uint32_t element, Take take) const {
    if (!is_delimited(tag_)) return take(number_);
    for (Fields packed(bytes_); packed.position() < bytes_.size(); take(packed.number_)) {
      if (!packed.read_number(element)) throw Malformed();
    }
  }

 private:
  friend std::optional<FieldHead> head_of(std::string_view bytes);

  std::size_t position() const { return input_.CurrentPosition(); }
  [[gnu::always_inline]] bool read_head() {
    tag_ = input_.ReadTagNoLastTag();
    if (field_of(tag_) == 0) return false;
    return tag_ == varint(field_of(tag_)) || is_delimited(tag_) ? input_.ReadVarint64(&number_)
                                                                : read_number(tag_);
  }
  bool read_number(std::uint32_t tag) {
    switch (tag & 7) {
      case varint(0):
        return input_.ReadVarint64(&number_);
      case fixed64(0):
        return input_.ReadLittleEndian64(&number_);
      case fixed32(0): {
        std::uint32_t half = 0;
        const bool is_whole = input_.ReadLittleEndian32(&half);
        number_ = half;
        return is_whole;
      }
      default:
        return false;
    }
  }

  std::string_view message_;
  google::protobuf::io::CodedInputStream input_;
  std::size_t begin_ = 0;
  std::uint32_t tag_ = 0;
  std::uint64_t number_ = 0;
  std::string_view bytes_;
};

}  // namespace rankscope::wire
