#pragma once

#include <string>

namespace rankscope::client {

/// Uses $BROWSER, or else the desktop's choice. Returns false if there is no display or no such program.
/// Every user can read `url` in the list of processes.
bool open_in_browser(const std::string& url);

}  // namespace rankscope::client
