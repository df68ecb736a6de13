#pragma once

#include <cstdint>

namespace rankscope::client {

/// Whether the other end of a connected TCP socket is on loopback, and held by a user who is neither this
/// one, nor root, nor `trusted`. Only Linux tells; elsewhere it is false.
bool is_held_by_stranger(int socket, std::uint32_t trusted);

}  // namespace rankscope::client
