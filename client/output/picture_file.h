#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::client {

/// Adds, near the end of a PNG, SVG or PDF file, a comment that says who drew it.
std::string signed_picture(std::string picture);

/// The file appears whole or not at all, and may take the place of a signed picture. A pipe or a device, as
/// behind a link to /dev/stdout, is written to as it is.
void write_picture(const std::filesystem::path& path, std::string_view picture,
                   const std::vector<std::string>& sources);

}  // namespace rankscope::client
