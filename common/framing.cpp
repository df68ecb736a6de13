#include "common/framing.h"

#include "common/mirrors.h"
#include "common/text.h"
#include "proto/rankscope.pb.h"

namespace rankscope {

static_assert(mirrors<ErrorCode, pb::Failure::Code>(pb::Failure::Code_ARRAYSIZE,
                                                    {{ErrorCode::internal, pb::Failure::INTERNAL},
                                                     {ErrorCode::bad_request, pb::Failure::BAD_REQUEST},
                                                     {ErrorCode::not_found, pb::Failure::NOT_FOUND},
                                                     {ErrorCode::unsupported, pb::Failure::UNSUPPORTED},
                                                     {ErrorCode::corrupt, pb::Failure::CORRUPT},
                                                     {ErrorCode::system, pb::Failure::SYSTEM},
                                                     {ErrorCode::denied, pb::Failure::DENIED},
                                                     {ErrorCode::limit, pb::Failure::LIMIT},
                                                     {ErrorCode::cancelled, pb::Failure::CANCELLED},
                                                     {ErrorCode::unavailable, pb::Failure::UNAVAILABLE}}));

std::string failure_reply(std::uint64_t request_id, const Error& error) {
  pb::Reply reply;
  reply.set_id(request_id);
  reply.set_last(true);
  reply.mutable_failure()->set_code(static_cast<pb::Failure::Code>(error.code()));
  reply.mutable_failure()->set_message(to_utf8(error.what()));
  return reply.SerializeAsString();
}

}  // namespace rankscope
