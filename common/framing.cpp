#include "common/framing.h"

#include "common/text.h"
#include "proto/rankscope.pb.h"

namespace rankscope {

std::string failure_reply(std::uint64_t request_id, const Error& error) {
  pb::Reply reply;
  reply.set_id(request_id);
  reply.set_last(true);
  reply.mutable_failure()->set_code(static_cast<pb::Failure::Code>(error.code()));
  reply.mutable_failure()->set_message(to_utf8(error.what()));
  return reply.SerializeAsString();
}

}  // namespace rankscope
