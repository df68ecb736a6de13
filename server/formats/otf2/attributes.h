#pragma once

#include <string>

#include "server/formats/otf2/definitions.h"

namespace rankscope::otf2 {

/// Replaces `json` with an object of an event's attributes. References become names where they have one.
void attributes_to_json(const OTF2_AttributeList* list, const Definitions& definitions, std::string& json);

}  // namespace rankscope::otf2
