#include "server/formats/paje/producers.h"

#include "server/formats/input/numbers.h"

namespace rankscope::paje {

std::int64_t tag_of_link(const Type& type, const Value& value, std::string_view key) {
  if (type.name == std::string_view("MPI_LINK")) {
    // SOURCE_DESTINATION_TAG_SERIAL; old versions have no tag.
    const auto after_underscore = [&](const char* at) {
      while (at != key.end() && *at++ != '_') continue;
      return at;
    };
    const char* const tag = after_underscore(after_underscore(key.begin()));
    const char* const serial = after_underscore(tag);
    return serial == key.end() ? kNoTag : parse_integer({tag, serial - 1}).value_or(kNoTag);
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
