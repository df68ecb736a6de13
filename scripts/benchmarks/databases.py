"""Writes large traces as Nsight Systems, rocprofv3 and RPD do.

Each is one process that launches kernels. The tables have the real tools' columns, so that
rows have their real widths.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

BATCH = 100_000
KERNEL = "'void at::native::elementwise_kernel<128, ' || i || ', ' || hex(zeroblob(100)) || '>(int, float*)'"
# Launch i, at irregular times. Its range begins first and its kernel ends last.
LAUNCHES = f"""
CREATE TEMP TABLE numbers AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {BATCH})
  SELECT i, i * 2654435761 % 997 AS jitter FROM n;
CREATE TEMP TABLE batch(first); INSERT INTO batch VALUES (0);
CREATE TEMP VIEW launches AS SELECT first + i AS i, 60000000000 + (first + i) * 20000 + jitter AS t, jitter,
  100 + jitter % 200 AS kernel FROM batch CROSS JOIN numbers;
"""

NSIGHT = f"""
CREATE TABLE StringIds(id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000');
INSERT INTO StringIds SELECT i, {KERNEL} FROM numbers WHERE i BETWEEN 100 AND 299;
CREATE TABLE NVTX_EVENTS(start, end, eventType, rangeId, category, color, text, globalTid, endGlobalTid,
  textId, domainId, uint64Value, int64Value, doubleValue, uint32Value, int32Value, floatValue, jsonTextId,
  jsonText, binaryData);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, eventClass, globalTid, correlationId, nameId,
  returnValue, callchainId);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, contextId, greenContextId, streamId,
  correlationId, globalPid, demangledName, shortName, mangledName, launchType, cacheConfig,
  registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory,
  localMemoryPerThread, localMemoryTotal, gridId, sharedMemoryExecuted, graphNodeId, sharedMemoryLimitConfig);
""", """
INSERT INTO NVTX_EVENTS(start, end, eventType, text, globalTid, domainId) SELECT t, t + 9000, 59,
  'aten::op' || (kernel % 50) || ', seq = ' || (i / 4) || ', op_id = ' || i, 281477459738772, 0 FROM launches;
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT t + 2000, t + 6000 + jitter, 0, 281477459738772, i, 1, 0, NULL
  FROM launches;
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT t + 8000, t + 15000 + jitter, 0, 1, NULL, 7, i, 281477459738624,
  kernel, kernel, kernel, 1, 1, 32, kernel * 16, 1, 1, 128, 1, 1, 0, 0, 0, 155713536, i, 32768, NULL, 0
  FROM launches;
"""

GUID = "'00003fd6-c565-7565-938c-1314a3ac3a92'"
ROCPD = f"""
CREATE TABLE rocpd_string_1(id INTEGER PRIMARY KEY, guid, string);
INSERT INTO rocpd_string_1 VALUES (1, {GUID}, 'hipLaunchKernel');
CREATE TABLE rocpd_info_kernel_symbol_1(id INTEGER PRIMARY KEY, display_name);
INSERT INTO rocpd_info_kernel_symbol_1 SELECT i, {KERNEL} FROM numbers WHERE i BETWEEN 100 AND 299;
CREATE TABLE rocpd_event_1(id INTEGER PRIMARY KEY, guid, category_id, stack_id, parent_stack_id,
  correlation_id, call_stack, line_info, extdata);
CREATE TABLE rocpd_arg_1(id INTEGER PRIMARY KEY, guid, event_id, position, type, name, value, extdata);
CREATE TABLE rocpd_region_1(id INTEGER PRIMARY KEY, guid, nid, pid, tid, start, end, name_id, event_id,
  extdata);
CREATE TABLE rocpd_kernel_dispatch_1(id INTEGER PRIMARY KEY, guid, nid, pid, tid, agent_id, kernel_id,
  dispatch_id, queue_id, stream_id, start, end, private_segment_size, group_segment_size, workgroup_size_x,
  workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z, region_name_id, event_id,
  extdata);
CREATE TEMP TABLE arguments(position, type, name, value);
INSERT INTO arguments VALUES (0, 'void const*', 'function_address', '0x2012a0'),
  (1, 'dim3', 'numBlocks', '{{z=1, y=1, x=304}}'), (2, 'dim3', 'dimBlocks', '{{z=1, y=1, x=256}}'),
  (3, 'void**', 'args', '0x7ffd5e0a4b60'), (4, 'unsigned long', 'sharedMemBytes', '0'),
  (5, 'ihipStream_t*', 'stream', '(null)');
""", f"""
INSERT INTO rocpd_event_1 SELECT NULL, {GUID}, 13, i, 0, 0, '{{}}', '{{}}', '{{}}' FROM launches;
INSERT INTO rocpd_event_1 SELECT NULL, {GUID}, 26, i, i, 0, '{{}}', '{{}}', '{{}}' FROM launches;
INSERT INTO rocpd_region_1 SELECT i, {GUID}, 1966562287, 21, 21, t + 2000, t + 6000 + jitter, 1,
  i + (SELECT first FROM batch), '{{}}' FROM launches;
INSERT INTO rocpd_arg_1 SELECT NULL, {GUID}, i + (SELECT first FROM batch), position, type, name, value,
  '{{}}' FROM launches CROSS JOIN arguments;
INSERT INTO rocpd_kernel_dispatch_1 SELECT i, {GUID}, 1966562287, 21, 21, 2, kernel, i, 16, 0, t + 8000,
  t + 15000 + jitter, 0, 0, 256, 1, 1, kernel * 256, 1, 1, 1, i + (SELECT first FROM batch) + {BATCH}, '{{}}'
  FROM launches;
"""

RPD = f"""
CREATE TABLE rocpd_string(id integer PRIMARY KEY, string);
INSERT INTO rocpd_string VALUES (1, ''), (2, 'hipLaunchKernel'), (3, 'KernelExecution');
INSERT INTO rocpd_string SELECT i, {KERNEL} FROM numbers WHERE i BETWEEN 100 AND 299;
CREATE TABLE rocpd_api(id integer PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);
CREATE TABLE rocpd_op(id integer PRIMARY KEY, gpuId, queueId, sequenceId, completionSignal, start, end,
  description_id, opType_id);
CREATE TABLE rocpd_api_ops(id integer PRIMARY KEY, api_id, op_id);
CREATE TABLE rocpd_kernelapi(api_ptr_id integer PRIMARY KEY, stream, gridX, gridY, gridZ, workgroupX,
  workgroupY, workgroupZ, groupSegmentSize, privateSegmentSize, kernelArgAddress, aquireFence, releaseFence,
  codeObject_id, kernelName_id);
""", """
INSERT INTO rocpd_api SELECT i, 25841, 25841, t + 2000, t + 6000 + jitter, 2, 1 FROM launches;
INSERT INTO rocpd_op SELECT i, 2, 0, 0, '', t + 8000, t + 15000 + jitter, kernel, 3 FROM launches;
INSERT INTO rocpd_api_ops SELECT i, i, i FROM launches;
INSERT INTO rocpd_kernelapi SELECT i, '0x55d0c8a3e0f0', kernel * 16, 1, 1, 256, 1, 1, 0, 0, '', '', '', 0,
  kernel FROM launches;
"""

SCRIPTS = {"nsight": NSIGHT, "rocpd": ROCPD, "rpd": RPD}


def write(kind: str, file: Path, gigabytes: float) -> None:
    """Write a new file of at least that size."""
    tables, rows = SCRIPTS[kind]
    file.touch(exist_ok=False)
    with closing(sqlite3.connect(file)) as database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + LAUNCHES + tables)
        while file.stat().st_size < gigabytes * 1e9:
            database.executescript(f"BEGIN; {rows} UPDATE batch SET first = first + {BATCH}; COMMIT")
