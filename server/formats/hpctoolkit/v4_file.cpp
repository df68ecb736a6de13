#include "server/formats/hpctoolkit/v4_file.h"

#include "common/error.h"

namespace rankscope::hpctoolkit {

V4File::V4File(std::string path, std::string_view kind) : BinaryFile(std::move(path), std::endian::little) {
  constexpr std::uint64_t kMajorVersion = 0x0e;
  if (!has_text(0, std::string("HPCTOOLKIT").append(kind))) refuse(0, "its header is not HPCToolkit's");
  if (u8(kMajorVersion) != 4) {
    fail(ErrorCode::unsupported, "{} gives format version {} of HPCToolkit; rankscope reads version 4",
         place(kMajorVersion), u8(kMajorVersion));
  }
}

Array V4File::main_array(std::uint64_t least_stride) const {
  const std::uint64_t start = section(0);
  const Array array{pointer(start), u32(start + 0x08), u8(start + 0x0c)};
  if (array.count > 0 && array.stride < least_stride) refuse(start + 0x0c, "its entries are too short");
  return array;
}

}  // namespace rankscope::hpctoolkit
