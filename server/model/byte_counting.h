#pragma once

#include <cstdint>
#include <string_view>

#include "server/model/collective_kind.h"

/// The one meaning of a collective's bytes, and how to get it from what the writers of OTF2 record.
namespace rankscope {

/// What a writer means by the bytes that a member of a collective sent and received.
enum class ByteCounting : std::uint8_t {
  buffers,    ///< As CollectiveCall does. This is rankscope's way.
  each_peer,  ///< A block counts once for each member that gets it. This is Score-P's way, and the usual one.
  arguments,  ///< The call's send and receive counts, used by this member or not. This is EZTrace's way.
};

/// Every archive of EZTrace defines this region, and nothing else names its writer.
inline constexpr std::string_view kEztraceRegion = "EZTrace finalize";

struct MemberBytes {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;

  bool operator==(const MemberBytes&) const = default;
};

/// What one of `members` put into a collective and got out of it, from what its writer recorded.
MemberBytes buffer_bytes(ByteCounting counting, CollectiveKind kind, std::uint64_t members, bool is_root,
                         MemberBytes recorded);

}  // namespace rankscope
