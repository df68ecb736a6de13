#include "server/formats/otf2/attributes.h"

#include <fmt/core.h>

namespace rankscope::otf2 {
namespace {

JsonWriter& write_source_line(JsonWriter& json, OTF2_SourceCodeLocationRef id, const Definitions& all) {
  const auto* place = find_in(all.source_lines, id);
  return json.text(place ? fmt::format("{}:{}", all.text(place->file), place->line) : "");
}

JsonWriter& write_value(JsonWriter& json, OTF2_Type type, OTF2_AttributeValue value, const Definitions& all) {
  switch (type) {
    case OTF2_TYPE_UINT8:
      return json.number(value.uint8);
    case OTF2_TYPE_UINT16:
      return json.number(value.uint16);
    case OTF2_TYPE_UINT64:
    case OTF2_TYPE_LOCATION:
      return json.number(value.uint64);
    case OTF2_TYPE_INT8:
      return json.number(value.int8);
    case OTF2_TYPE_INT16:
      return json.number(value.int16);
    case OTF2_TYPE_INT32:
      return json.number(value.int32);
    case OTF2_TYPE_INT64:
      return json.number(value.int64);
    case OTF2_TYPE_FLOAT:
      return json.number(value.float32);
    case OTF2_TYPE_DOUBLE:
      return json.number(value.float64);
    case OTF2_TYPE_STRING:
      return json.text(all.text(value.stringRef));
    case OTF2_TYPE_REGION:
      return json.text(all.name_in(all.regions, value.regionRef));
    case OTF2_TYPE_COMM:
      return json.text(all.name_in(all.communicators, value.commRef));
    case OTF2_TYPE_SOURCE_CODE_LOCATION:
      return write_source_line(json, value.sourceCodeLocationRef, all);
    default:  // Every other reference has 32 bits too.
      return json.number(value.uint32);
  }
}

}  // namespace

[[gnu::noinline]] std::string_view attributes_to_json(const OTF2_AttributeList* list,
                                                      const Definitions& definitions, JsonWriter& json) {
  json.begin_object();
  const std::uint32_t count = OTF2_AttributeList_GetNumberOfElements(list);
  for (std::uint32_t i = 0; i < count; ++i) {
    OTF2_AttributeRef id = 0;
    OTF2_Type type = OTF2_TYPE_NONE;
    OTF2_AttributeValue value{};
    if (OTF2_AttributeList_GetAttributeByIndex(list, i, &id, &type, &value) != OTF2_SUCCESS) break;
    const OTF2_StringRef* name = find_in(definitions.attribute_names, id);
    json.key(name ? definitions.text(*name) : fmt::format("attribute {}", id));
    write_value(json, type, value, definitions);
  }
  return json.end_object().take();
}

}  // namespace rankscope::otf2
