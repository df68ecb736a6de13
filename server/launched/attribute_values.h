#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rankscope {

/// A member of a slot's attributes: a string as it is, and anything else as JSON without blanks. None if it
/// is absent or null, or if the text is no JSON object.
std::optional<std::string> attribute_value(const std::string& json, std::string_view key);

}  // namespace rankscope
