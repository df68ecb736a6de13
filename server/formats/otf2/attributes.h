#pragma once

#include <string_view>

#include "common/json_writer.h"
#include "server/formats/otf2/definitions.h"

namespace rankscope::otf2 {

/// An event's attributes as an object, which lies in `json`. References become names where they have one.
std::string_view attributes_to_json(const OTF2_AttributeList* list, const Definitions& definitions,
                                    JsonWriter& json);

}  // namespace rankscope::otf2
