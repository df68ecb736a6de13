#pragma once

#include <filesystem>
#include <string>

namespace rankscope::client {

/// A page that leads on to `url`. Opening it from a private file keeps a token off command lines.
std::string redirect_page(const std::string& url);

/// Uses $BROWSER, or else the desktop's choice. Returns false if there is no display or no such program.
bool open_in_browser(const std::filesystem::path& file);

}  // namespace rankscope::client
