#include "server/formats/paje/producers.h"

#include <bit>

#include "server/formats/input/byte_block.h"
#include "server/formats/input/numbers.h"

namespace rankscope::paje {

std::int64_t tag_of_link(const Type& type, const Value& value, std::string_view key) {
  if (type.name == std::string_view("MPI_LINK")) {
    // SOURCE_DESTINATION_TAG_SERIAL; old versions have no tag.
    std::uint64_t marks = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(key.size(), 64); i += ByteBlock::kSize)
      marks |= std::uint64_t{ByteBlock(key.data() + i).equal('_')} << i;
    marks &= marks - 1;
    const std::size_t tag = std::countr_zero(marks) + 1;
    const std::size_t tag_end = std::countr_zero(marks & (marks - 1));
    if (tag_end + 1 >= std::min<std::size_t>(key.size(), 64)) return kNoTag;
    return parse_integer(key.substr(tag, tag_end - tag)).value_or(kNoTag);
  }
  constexpr std::string_view kTag = ", tag=";
  const std::size_t at = value.name.rfind(kTag);
  if (at == std::string::npos) return kNoTag;
  return parse_integer(std::string_view(value.name).substr(at + kTag.size())).value_or(kNoTag);
}

std::string_view producer_in_milliseconds(NameSpace<Type>& types) {
  if (types.find("Memory Node") != nullptr && types.find("MPIP") != nullptr) return "StarPU";
  if (types.find("CT_Program") != nullptr && types.find("ST_Thread") != nullptr) return "EZTrace";
  return {};
}

}  // namespace rankscope::paje
