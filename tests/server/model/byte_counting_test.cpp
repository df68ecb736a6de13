#include "server/model/byte_counting.h"

#include <catch2/catch.hpp>

namespace rankscope {

TEST_CASE("every writer's bytes of a collective become those of its buffers") {
  struct Member {
    std::string_view operation;
    bool is_root;
    MemberBytes buffers, score_p, score_p_in_place, eztrace;
  };
  // Four members, and blocks of 8 bytes. In the kinds with counts, this member has 8 of 40 bytes.
  const Member member = GENERATE(values<Member>({
      {"barrier", false, {0, 0}, {0, 0}, {0, 0}, {0, 0}},
      {"bcast", true, {8, 0}, {32, 8}, {32, 8}, {8, 8}},
      {"bcast", false, {0, 8}, {0, 8}, {0, 8}, {8, 8}},
      {"reduce", true, {8, 8}, {8, 32}, {0, 24}, {8, 8}},
      {"reduce", false, {8, 0}, {8, 0}, {8, 0}, {8, 8}},
      {"gather", true, {8, 32}, {8, 32}, {0, 24}, {0, 8}},
      {"gatherv", false, {8, 0}, {8, 0}, {8, 0}, {8, 40}},
      {"scatter", true, {32, 8}, {32, 8}, {24, 0}, {8, 8}},
      {"scatter", false, {0, 8}, {0, 8}, {0, 8}, {8, 8}},
      {"allreduce", false, {8, 8}, {32, 32}, {24, 24}, {8, 8}},
      {"allgather", false, {8, 32}, {32, 32}, {24, 24}, {0, 8}},
      {"allgatherv", false, {8, 40}, {32, 40}, {24, 32}, {8, 40}},
      {"alltoall", false, {32, 32}, {32, 32}, {24, 24}, {8, 8}},
      {"reduce_scatter", false, {32, 8}, {32, 32}, {24, 24}, {32, 32}},
      {"scan", false, {8, 8}, {32, 8}, {24, 0}, {8, 8}},
      {"scan", false, {8, 8}, {24, 16}, {16, 8}, {8, 8}},
      {"exscan", false, {8, 8}, {0, 24}, {8, 16}, {8, 8}},
  }));
  CAPTURE(member.operation, member.is_root);
  const auto read = [&](ByteCounting counting, MemberBytes recorded) {
    return buffer_bytes(counting, collective_kind_in(member.operation), 4, member.is_root, recorded);
  };
  CHECK(read(ByteCounting::each_peer, member.score_p) == member.buffers);
  CHECK(read(ByteCounting::each_peer, member.score_p_in_place) == member.buffers);
  CHECK(read(ByteCounting::arguments, member.eztrace) == member.buffers);
  CHECK(read(ByteCounting::buffers, member.buffers) == member.buffers);
}

TEST_CASE("a collective is taken to be in place only if that fits better") {
  const auto block = [](std::uint64_t members, std::uint64_t total) {
    return buffer_bytes(ByteCounting::each_peer, collective_kind_in("allreduce"), members, false,
                        {total, total})
        .sent;
  };
  CHECK(block(4, 96) == 24);
  CHECK(block(4, 4) == 1);
  CHECK(block(4, 3) == 1);
  CHECK(block(64, 63 * 8000) == 8000);
  CHECK(block(1, 8) == 8);
}

}  // namespace rankscope
