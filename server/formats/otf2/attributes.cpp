#include "server/formats/otf2/attributes.h"

#include <fmt/core.h>

#include <cmath>

#include "common/text.h"

namespace rankscope::otf2 {
namespace {

template <class Number>
void append_number(std::string& json, Number number) {
  if (std::isfinite(number)) {
    json += fmt::format("{}", +number);
  } else {
    json += "null";
  }
}

void append_source_line(std::string& json, OTF2_SourceCodeLocationRef id, const Definitions& all) {
  const auto* place = find_in(all.source_lines, id);
  append_json_string(json, place ? fmt::format("{}:{}", all.text(place->file), place->line) : "");
}

void append_value(std::string& json, OTF2_Type type, OTF2_AttributeValue value, const Definitions& all) {
  switch (type) {
    case OTF2_TYPE_UINT8:
      return append_number(json, value.uint8);
    case OTF2_TYPE_UINT16:
      return append_number(json, value.uint16);
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_LOCATION:
      return append_number(json, value.uint64);
    case OTF2_TYPE_INT8:
      return append_number(json, value.int8);
    case OTF2_TYPE_INT16:
      return append_number(json, value.int16);
    case OTF2_TYPE_INT32:
      return append_number(json, value.int32);
    case OTF2_TYPE_INT64:
      return append_number(json, value.int64);
    case OTF2_TYPE_FLOAT:
      return append_number(json, value.float32);
    case OTF2_TYPE_DOUBLE:
      return append_number(json, value.float64);
    case OTF2_TYPE_STRING:
      return append_json_string(json, all.text(value.stringRef));
    case OTF2_TYPE_REGION:
      return append_json_string(json, all.name_in(all.regions, value.regionRef));
    case OTF2_TYPE_COMM:
      return append_json_string(json, all.name_in(all.communicators, value.commRef));
    case OTF2_TYPE_SOURCE_CODE_LOCATION:
      return append_source_line(json, value.sourceCodeLocationRef, all);
    default:  // Every other reference has 32 bits too.
      return append_number(json, value.uint32);
  }
}

}  // namespace

void attributes_to_json(const OTF2_AttributeList* list, const Definitions& definitions, std::string& json) {
  json = '{';
  const std::uint32_t count = OTF2_AttributeList_GetNumberOfElements(list);
  for (std::uint32_t i = 0; i < count; ++i) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value{};
    if (OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value) != OTF2_SUCCESS) break;
    if (i > 0) json += ',';
    const OTF2_StringRef* name = find_in(definitions.attribute_names, id);
    append_json_string(json, name ? definitions.text(*name) : fmt::format("attribute {}", id));
    json += ':';
    append_value(json, type, value, definitions);
  }
  json += '}';
}

}  // namespace rankscope::otf2
