#pragma once

#include <fmt/core.h>

#include <string>

/// Statements that make exports as nsys does, with the columns in another order and some left out.
namespace rankscope::nsight::writer {

inline const std::string kTables = R"(
CREATE TABLE StringIds(id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE ThreadNames(nameId, globalTid);
CREATE TABLE PROCESSES(globalPid, name);
CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value);
CREATE TABLE TARGET_INFO_SESSION_START_TIME(utcEpochNs);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, nameId, correlationId, eventClass, returnValue);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, globalPid, deviceId, streamId, correlationId, demangledName, gridX);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, end, globalPid, deviceId, streamId, correlationId, copyKind, bytes);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(start, end);
CREATE TABLE OSRT_API(start, end, globalTid, nameId);
CREATE TABLE NVTX_EVENTS(start, end, globalTid, eventType, text, textId, int32Value, binaryData TEXT);
CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES(domainId, schemaId, name, offset);
CREATE TABLE TARGET_INFO_GPU_METRICS(typeId, metricId, metricName);
CREATE TABLE GPU_METRICS(timestamp, typeId, metricId, value);
CREATE TABLE MPI_RANKS(globalTid, rank);
CREATE TABLE MPI_COMMUNICATORS(rank, timestamp, commHandle, parentHandle, localRank, size, groupRoot, groupRootUid, members);
CREATE TABLE MPI_P2P_EVENTS(start, end, globalTid, textId, commHandle, remoteRank, tag, size, requestHandle);
CREATE TABLE MPI_COLLECTIVES_EVENTS(start, end, globalTid, textId, commHandle, rootRank, size, recvSize, requestHandle);
CREATE TABLE MPI_START_WAIT_EVENTS(start, end, globalTid, textId, requestHandle);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'saxpy(int)'), (3, 'cuMemcpyHtoD_v2'),
  (4, 'poll'), (5, 'registered'), (6, 'worker'), (7, 'ncclDevKernel_Generic'), (8, 'MPI Rank 3'),
  (10, 'MPI_Send'), (11, 'MPI_Recv'), (12, 'MPI_Isend'), (13, 'MPI_Irecv'), (14, 'MPI_Waitall'),
  (15, 'MPI_Test'), (16, 'MPI_Sendrecv'), (17, 'MPI_Allreduce'), (18, 'MPI_Bcast'), (19, 'MPI_Ibarrier'),
  (20, 'MPI_Send_init'), (21, 'MPI_Recv_init'), (22, 'MPI_Start'), (23, 'MPI_File_open');
)";

/// Of the main thread, unless `tid` is given.
inline std::int64_t global_id(std::int64_t pid, std::int64_t tid = -1) {
  return std::int64_t{1} << 48 | pid << 24 | (tid < 0 ? pid : tid);
}

inline const std::string kCudaRun = fmt::format(R"(
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node7');
INSERT INTO PROCESSES VALUES ({0}, '/opt/app');
INSERT INTO ThreadNames VALUES (6, {2}), (6, 99);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1020, 1030, {1}, 3, 2, 1, 700), (1000, 1010, {1}, 1, 1, 0, 0),
  (1000, 1010, {1}, 1, 1, 67, 0);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1015, 1040, {0}, 2, 7, 1, 2, 64);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1040, 1050, {0}, 2, 7, 2, 1, 4096), (1060, 1070, {0}, 2, 7, 0, 99, 8);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (1, 2);
INSERT INTO OSRT_API VALUES (1000, 1090, {2}, 4);
INSERT INTO NVTX_EVENTS VALUES (5, NULL, {1}, 75, 'domain', NULL, NULL, NULL),
  (1000, 1010, {1}, 59, 'aten::add, seq = 4, op_id = 9, sizes = [[2, 3], []]', NULL, NULL, NULL),
  (1015, NULL, {1}, 60, NULL, 5, NULL, NULL), (1012, NULL, {1}, 34, 'say "hi"', NULL, 8, NULL);
INSERT INTO TARGET_INFO_GPU_METRICS VALUES (258, 1, 'SMs Active [Throughput %]');
INSERT INTO GPU_METRICS VALUES (900, 258, 1, 40);
)",
                                                global_id(50, 0), global_id(50), global_id(50, 49));

/// Two processes with the same correlation ids. Each reduces 4096 bytes, in a group, on the communicator
/// 0xab.
inline std::string nccl_run() {
  std::string sql =
      "INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES (1, 2, 'NCCL communicator ID', NULL), "
      "(1, 2, 'Message size [bytes]', 8);";
  for (const int pid : {60, 61}) {
    sql += fmt::format(R"(
INSERT INTO NVTX_EVENTS VALUES (0, 1, {1}, 59, 'ncclGroupStart', NULL, NULL, NULL),
  (2, 3, {1}, 59, 'ncclAllReduce', NULL, NULL,
   x'0100000000000000020000000000000010000000000000002000000000000000ab000000000000000010000000000000'),
  (4, 9, {1}, 59, 'ncclGroupEnd', NULL, NULL, NULL);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5, 8, {1}, 1, 1, 0, 0);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({2}, 100, {0}, {2} - 60, 7, 1, 7, 1);
)",
                       global_id(pid, 0), global_id(pid), pid);
  }
  return sql;
}

/// One of two ranks. Each has handles of its own: 100 + rank is the world, and 200 + rank first has the ranks
/// reversed and later has unknown members.
inline std::string mpi_rank(int rank) {
  const std::string common = R"(
INSERT INTO MPI_RANKS VALUES ({0}, {1});
INSERT INTO MPI_COMMUNICATORS VALUES ({1}, 0, 100 + {1}, 0, {1}, 2, NULL, NULL, NULL),
  ({1}, 1, 200 + {1}, 100 + {1}, 1 - {1}, 2, 1, 5, '[1, 0]'), ({1}, 800, 200 + {1}, 100 + {1}, 1 - {1}, 2, 1, 6, NULL);
INSERT INTO MPI_P2P_EVENTS VALUES (300, 310, {0}, 16, 100 + {1}, 1 - {1}, 3, 8, NULL),
  (300, 310, {0}, 16, 100 + {1}, 1 - {1}, 3, 8, NULL), (320, 330, {0}, 16, 100 + {1}, 1 - {1}, 3, 8, NULL);
INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (500, 510, {0}, 23, 100 + {1}, NULL, NULL, NULL, NULL),
  (520 + {1}, 530, {0}, 17, 100 + {1}, NULL, 16, 16, NULL), (540, 550, {0}, 18, 200 + {1}, 0, 8 * {1}, 4, NULL),
  (560, 561, {0}, 19, 100 + {1}, NULL, NULL, NULL, 9);
INSERT INTO MPI_START_WAIT_EVENTS VALUES (570, 580, {0}, 14, 9), (610, 611, {0}, 22, 9), (620, 630, {0}, 14, 9),
  (640, 641, {0}, 22, 9), (650, 660, {0}, 14, 9);
)";
  const std::string sender = R"(
INSERT INTO MPI_P2P_EVENTS VALUES (0, 10, {0}, 10, 100, 1, 1, 64, NULL), (100, 101, {0}, 12, 100, 1, 2, 10, 9),
  (102, 103, {0}, 12, 100, 1, 2, 20, 9), (200, 210, {0}, 10, 100, 1, 2, 30, NULL), (400, 410, {0}, 10, 200, 0, 4, 40, NULL),
  (600, 601, {0}, 20, 100, 1, 5, 50, 9), (900, 910, {0}, 10, 200, 0, 4, 40, NULL);
)";
  const std::string receiver = R"(
INSERT INTO MPI_P2P_EVENTS VALUES (5, 20, {0}, 11, 101, 0, 1, 64, NULL), (90, 91, {0}, 13, 101, 0, 2, 10, 9),
  (92, 93, {0}, 13, 101, 0, 2, 20, 8), (190, 191, {0}, 13, 101, 0, 2, 30, 9), (400, 420, {0}, 11, 201, 1, 4, 40, NULL),
  (600, 601, {0}, 21, 101, 0, 5, 50, 9);
INSERT INTO MPI_START_WAIT_EVENTS VALUES (110, 120, {0}, 14, 9), (110, 120, {0}, 14, 8), (192, 193, {0}, 15, 9),
  (220, 221, {0}, 15, 9);
)";
  return fmt::format(fmt::runtime(common + (rank == 0 ? sender : receiver)), global_id(70 + rank), rank);
}

}  // namespace rankscope::nsight::writer
