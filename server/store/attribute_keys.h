#pragma once

#include <string>

namespace rankscope {

/// Makes the keys of a JSON object differ, since parsers disagree about one that is repeated, and all drop a
/// value. The last value keeps the key, as that of a call's end does in Chrome's format. Earlier ones that
/// differ from it become "KEY (earlier)", "KEY (earlier 2)" and so on. Values stay as they are written.
std::string with_unique_keys(std::string object);

}  // namespace rankscope
