#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace rankscope::net {

/// A folder of this name that only this user can enter, in $XDG_RUNTIME_DIR, $XDG_CACHE_HOME or ~/.cache. It
/// is made if need be. Nothing if none of them allows that.
std::optional<std::filesystem::path> private_folder(std::string_view name);

}  // namespace rankscope::net
