#pragma once

#include <cstdint>
#include <filesystem>

namespace rankscope::app {

/// A name for the connection file, in a private folder of the user's, which this makes. Throws if there is
/// none.
std::filesystem::path default_connection_path(std::uint16_t port);

}  // namespace rankscope::app
