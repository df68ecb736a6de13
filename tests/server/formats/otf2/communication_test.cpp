#include <catch2/catch.hpp>

#include "tests/server/formats/otf2/archives.h"

namespace rankscope::otf2 {

TEST_CASE("receives match in the order of their posting, not of their completion") {
  TestArchive archive;
  archive.begin_thread(0);
  archive.send(21, {1, kWorld, 0, 1});
  archive.send(31, {1, kWorld, 0, 2}, 5);
  archive.begin_thread(1);
  archive.post_receive(1, 100);
  archive.post_receive(2, 200);
  archive.receive(41, {0}, 200);
  archive.receive(51, {0}, 100);
  CHECK(messages_of(archive.dump(catalogue_of(2))) == Lines{"0 1 21 51 1", "0 1 31 41 2"});
}

TEST_CASE("cancelled requests take no part, and their ids can be used again") {
  TestArchive archive;
  archive.begin_thread(0);
  archive.send(10, {1, kWorld, 0, 1}, 5);
  archive.cancel(11, 5);
  archive.send(12, {1, kWorld, 0, 2}, 5);
  archive.complete_send(13, 5);
  archive.cancel(14, 5);  // Too late.
  archive.send(15, {1, kWorld, 0, 3});
  archive.begin_thread(1);
  archive.post_receive(1, 9);
  archive.cancel(2, 9);
  archive.receive(20, {0});
  archive.receive(30, {0}, 9);  // Never posted.
  const TraceDump dump = archive.dump(catalogue_of(2));
  CHECK(messages_of(dump) == Lines{"0 1 12 20 2", "0 1 15 30 3"});
  CHECK(dump.warning_count("unmatched_send") == 0);
}

TEST_CASE("one thread may finish a request that another began, whichever is read first") {
  const bool poster_first = GENERATE(true, false);
  TestArchive archive;
  archive.begin_thread(0);
  for (const std::uint64_t bytes : {1, 2, 3}) archive.send(10, {1, kWorld, 0, bytes});
  for (const bool posts : {poster_first, !poster_first}) {
    archive.begin_thread(1);
    if (posts) {
      archive.post_receive(1, 100);
      archive.post_receive(2, 200);
      archive.post_receive(45, 200);
    } else {
      archive.receive(40, {0}, 200);
      archive.receive(50, {0}, 200);
      archive.receive(60, {0}, 100);
    }
  }
  CHECK_THAT(messages_of(archive.dump(catalogue_of(2))),
             Catch::UnorderedEquals(Lines{"0 1 10 60 1", "0 1 10 40 2", "0 1 10 50 3"}));
}

TEST_CASE("ranks count in the event's communicator, and one outside it is no message") {
  TestArchive archive;
  archive.begin_thread(0);
  archive.send(30, {0, kReversed, 4, 8});
  archive.send(31, {0xFFFFFFFE, kWorld});
  archive.send(32, {0, 99});
  archive.begin_thread(2);
  archive.receive(20, {2, kReversed, 4});
  archive.send(40, {0, kSelf, 0, 16});
  archive.receive(50, {0, kSelf});
  const TraceDump dump = archive.dump(catalogue_of(3));
  CHECK(messages_of(dump) == Lines{"0 2 30 20 8", "2 2 40 50 16"});
  CHECK(dump.warning_count("no_peer") == 1);
  CHECK(dump.warning_count("undefined_communicator") == 1);
}

TEST_CASE("global members, intercommunicators and a group id used twice resolve") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "main");
  for (const std::uint32_t id : {30, 20, 10}) {
    archive.process(id);
    archive.location(id, id);
    archive.call(id, 0, 0, 0);
  }
  archive.group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, {30, 20, 10});
  archive.group(0, OTF2_GROUP_TYPE_COMM_GROUP, {1, 2}, OTF2_GROUP_FLAG_GLOBAL_MEMBERS);
  archive.group(1, OTF2_GROUP_TYPE_COMM_GROUP, {0});
  archive.group(2, OTF2_GROUP_TYPE_COMM_GROUP, {1, 2});
  OTF2_GlobalDefWriter_WriteComm(archive.global(), 0, 0, 0, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
  OTF2_GlobalDefWriter_WriteInterComm(archive.global(), 1, 0, 1, 2, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
  OTF2_EvtWriter_MpiSend(archive.events(20), nullptr, 1, 2, 0, 0, 16);
  OTF2_EvtWriter_MpiRecv(archive.events(10), nullptr, 2, 1, 0, 0, 16);
  OTF2_EvtWriter_MpiSend(archive.events(30), nullptr, 3, 1, 1, 0, 64);
  OTF2_EvtWriter_MpiRecv(archive.events(10), nullptr, 4, 0, 1, 0, 64);
  CHECK(messages_of(archive.dump()) == Lines{"1 2 1 2 16", "0 2 3 4 64"});
}

TEST_CASE("the n-th collective that each member starts is one instance") {
  TestArchive archive;
  for (std::uint32_t rank = 0; rank < 2; ++rank) {
    const Time late = 100 * Time{rank};
    archive.begin_thread(rank);
    archive.begin_collective(late + 1, 7);
    archive.begin_collective(late + 2);  // Never ends.
    archive.begin_collective(late + 3);
    archive.end_collective(late + 4, {OTF2_COLLECTIVE_OP_GATHER, kWorld, 0});
    archive.end_collective(late + 5, {OTF2_COLLECTIVE_OP_ALLREDUCE, kWorld}, 7);
    archive.begin_collective(late + 6);
    archive.end_collective(late + 7, {OTF2_COLLECTIVE_OP_BCAST, kReversed, 0});
    archive.begin_collective(late + 8);
    archive.end_collective(late + 9, {OTF2_COLLECTIVE_OP_BARRIER, kSelf});
  }
  const TraceDump dump = archive.dump(catalogue_of(2));
  CHECK(lines_of(dump.collectives, {"operation", "communicator", "root", "members", "begin_ns", "end_ns"}) ==
        Lines{"allreduce world null 2 1 105", "gather world 0 2 3 104", "bcast reversed 1 2 6 107",
              "barrier self null 1 8 9", "barrier self null 1 108 109"});
  CHECK(dump.warning_count("unfinished_collective") == 2);
}

TEST_CASE("an archive of another writer counts a block for each peer") {
  RawArchive archive;
  archive.clock();
  archive.region(0, "MPI_Allreduce");
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    archive.process(rank);
    archive.location(rank, rank);
    archive.call(rank, 0, 1, 2);
    OTF2_EvtWriter_MpiCollectiveEnd(archive.events(rank), nullptr, 2, OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                    OTF2_COLLECTIVE_ROOT_NONE, 24, 24);
  }
  OTF2_EvtWriter_RmaPut(archive.events(0), nullptr, 3, 0, 1, 64, 0);
  archive.group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, {0, 1, 2});
  archive.group(1, OTF2_GROUP_TYPE_COMM_GROUP, {0, 1, 2});
  OTF2_GlobalDefWriter_WriteComm(archive.global(), 0, archive.text("world"), 1, OTF2_UNDEFINED_COMM,
                                 OTF2_COMM_FLAG_NONE);
  const TraceDump dump = archive.dump();
  CHECK(lines_of(dump.collective_members, {"bytes_sent", "bytes_received"}) == Lines(3, "8 8"));
  CHECK(dump.warning_count("one_sided_transfer") == 1);
}

}  // namespace rankscope::otf2
