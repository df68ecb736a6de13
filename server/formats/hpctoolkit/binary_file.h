#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/base/byte_order.h"
#include "server/base/mapped_file.h"
#include "server/model/sink.h"

namespace rankscope::hpctoolkit {

/// Structures of one size, back to back.
struct Array {
  std::uint64_t offset = 0;
  std::uint64_t count = 0;
  std::uint64_t stride = 0;

  std::uint64_t operator[](std::uint64_t index) const { return offset + index * stride; }
};

/// A mapped file whose every access is checked: one outside it throws an error that names file and offset.
class BinaryFile {
 public:
  BinaryFile(std::string path, std::endian order) : file_(std::move(path)), order_(order) {}

  const std::string& path() const { return file_.path(); }
  std::string_view bytes() const { return file_.bytes(); }
  std::uint64_t size() const { return bytes().size(); }
  std::endian order() const { return order_; }
  void expect_random_access() const { file_.expect_random_access(); }

  bool holds(std::uint64_t offset, std::uint64_t length) const {
    return offset <= size() && length <= size() - offset;
  }
  bool has_text(std::uint64_t offset, std::string_view text) const {
    return offset <= size() && bytes().substr(offset).starts_with(text);
  }

  std::uint8_t u8(std::uint64_t offset) const { return number<std::uint8_t>(offset); }
  std::uint16_t u16(std::uint64_t offset) const { return number<std::uint16_t>(offset); }
  std::uint32_t u32(std::uint64_t offset) const { return number<std::uint32_t>(offset); }
  std::uint64_t u64(std::uint64_t offset) const { return number<std::uint64_t>(offset); }
  /// The offset stored at `offset`, which must lie within the file.
  std::uint64_t pointer(std::uint64_t offset) const;
  /// The NUL-terminated text that the pointer at `offset` leads to; empty for a null pointer.
  std::string_view text(std::uint64_t offset) const;

  /// "byte 812 of db/meta.db".
  std::string place(std::uint64_t offset) const;
  /// Throws "FILE is cut short or damaged at byte OFFSET: PROBLEM".
  [[noreturn]] void refuse(std::uint64_t offset, std::string_view problem) const;
  /// Warns if the file does not end with `footer`.
  void check_footer(std::string_view footer, TraceSink& sink) const;

 private:
  template <class Number>
  Number number(std::uint64_t offset) const {
    if (!holds(offset, sizeof(Number))) refuse(offset, "a field lies beyond its end");
    return load<Number>(bytes().data() + offset, order_);
  }

  MappedFile file_;
  std::endian order_;
};

}  // namespace rankscope::hpctoolkit
