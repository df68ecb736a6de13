#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/formats/perfetto/messages.h"
#include "server/formats/perfetto/packet_stream.h"
#include "server/model/reader.h"

/// Annotations are most of a trace's bytes and of its import, and they need only the texts that their
/// sequence has interned. So each piece follows those through the whole file, and stores the attributes of
/// its own stripes. A digest is the packets that begin in a stripe, inflated and without their annotations.
namespace rankscope::perfetto {

/// It stops at any damage, which is left for the shares to meet in the file.
void digest_stripes(const std::string& path, Piece piece, DigestSink& sink);

/// Calls `take` with each digested packet, while `packets` gives its offset. Returns where the others begin,
/// if there are any.
std::optional<PacketStream::Position> replay_stripes(ParserSink& sink, PacketStream& packets,
                                                     const std::function<void(const Packet&)>& take);

}  // namespace rankscope::perfetto
