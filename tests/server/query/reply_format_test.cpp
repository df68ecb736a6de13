#include <catch2/catch.hpp>

#include "common/framing.h"
#include "proto/rankscope.pb.h"
#include "server/query/query.h"

namespace rankscope {

TEST_CASE("a reply may fill the size limit, and one byte more is refused") {
  const ReplyFormat format{.request_id = 1};
  pb::Reply reply;
  std::string& body = *reply.mutable_compressed();
  body.resize(kMaxReplyBytes / 2);
  const std::size_t envelope = format.serialize(reply).size() - body.size();

  body.resize(kMaxReplyBytes - envelope);
  CHECK(format.serialize(reply).size() == kMaxReplyBytes);
  body.push_back('x');
  CHECK_THROWS_WITH(format.serialize(reply), Catch::Contains("larger than 64 MB"));
}

}  // namespace rankscope
