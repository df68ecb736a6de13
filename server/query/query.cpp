#include "server/query/query.h"

#include "common/compression.h"
#include "common/framing.h"
#include "proto/rankscope.pb.h"
#include "server/query/selection.h"

namespace rankscope {

ServedTrace::ServedTrace(std::shared_ptr<const Trace> opened)
    : trace(std::move(opened)), selections(std::make_unique<SelectionCache>(*trace)) {}

ServedTrace::~ServedTrace() = default;

std::string ReplyFormat::serialize(pb::Reply& reply, std::span<const std::size_t> tail) const {
  constexpr std::size_t kWorthCompressing = 512;
  constexpr std::size_t kRoomForTrailers = 1024;  // So that sending it between ranks copies nothing.
  reply.set_id(request_id);
  const std::size_t size = reply.ByteSizeLong();  // Beforehand: past 2 GB, protobuf writes nothing.
  if (size > kMaxReplyBytes) fail(ErrorCode::limit, "a row of the answer is larger than 64 MB; ask for less");
  std::string bytes;
  bytes.reserve(size + kRoomForTrailers);
  reply.AppendToString(&bytes);
  if (!compression || bytes.size() < kWorthCompressing) return bytes;

  std::vector<std::size_t> breaks(tail.size());
  for (std::size_t i = tail.size(), end = bytes.size(); i-- > 0;) breaks[i] = end -= tail[i];
  pb::Reply outer;
  outer.set_id(request_id);
  outer.set_last(reply.last());
  outer.set_compressed(compress(bytes, breaks));
  outer.SerializeToString(&bytes);
  return bytes;
}

}  // namespace rankscope
