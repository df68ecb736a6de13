#pragma once

#include <fmt/core.h>

#include <string>

/// Statements that make databases as AMD's tracers do, with some columns left out.
namespace rankscope::rocprof::writer {

struct RocpdRun {
  std::string suffix = "_a1";
  std::string host = "node";
  std::string environment = "{}";
  std::int64_t start = 1000;  ///< Its first call is 10 ns later.
};

/// What schemas 3 and 4 share. No row id is the system's own.
inline constexpr std::string_view kRocpdDefinitions = R"(
CREATE TABLE rocpd_string{0}(id INTEGER PRIMARY KEY, string);
INSERT INTO rocpd_string{0} VALUES (1, 'hipLaunchKernel'), (2, 'roctxThreadRangeA'), (3, 'hipMemcpy'),
  (4, 'MEMORY_COPY_DEVICE_TO_HOST'), (5, 'marks');
CREATE TABLE rocpd_info_node{0}(id INTEGER PRIMARY KEY, hostname);
INSERT INTO rocpd_info_node{0} VALUES (9, '{1}');
CREATE TABLE rocpd_info_process{0}(id INTEGER PRIMARY KEY, nid, pid, start, command, environment);
INSERT INTO rocpd_info_process{0} VALUES (1, 9, 500, {3}, './app --key a/secret', '{2}');
CREATE TABLE rocpd_info_thread{0}(id INTEGER PRIMARY KEY, pid, tid, name);
INSERT INTO rocpd_info_thread{0} VALUES (2, 1, 500, NULL);
CREATE TABLE rocpd_info_agent{0}(id INTEGER PRIMARY KEY, type, type_index);
INSERT INTO rocpd_info_agent{0} VALUES (0, 'CPU', 0), (5, 'GPU', 3);
CREATE TABLE rocpd_info_kernel_symbol{0}(id INTEGER PRIMARY KEY, kernel_name, display_name);
INSERT INTO rocpd_info_kernel_symbol{0} VALUES (1, '_Z4gemmv', 'gemm()'), (2, '__amd_rocclr_fillBuffer', '');
CREATE TABLE rocpd_info_pmc{0}(id INTEGER PRIMARY KEY, name, units, agent_id);
INSERT INTO rocpd_info_pmc{0} VALUES (1, 'SQ_WAVES', '', 5), (2, 'power', 'W', 5);
CREATE TABLE rocpd_event{0}(id INTEGER PRIMARY KEY, stack_id, correlation_id, extdata);
INSERT INTO rocpd_event{0} VALUES (1, 11, 0, '{{"message":"solve \u0041"}}'), (2, 12, 0, '{{}}'), (3, 13, 0, '{{}}'),
  (4, 12, 0, '{{}}'), (5, 0, 0, '{{}}'), (6, 13, 0, '{{}}'), (7, 0, 0, '{{"message":"here"}}'), (8, 0, 0, '{{}}');
CREATE TABLE rocpd_arg{0}(id INTEGER PRIMARY KEY, event_id, name, value);
INSERT INTO rocpd_arg{0} VALUES (1, 3, 'sizeBytes', '64'), (2, 2, 'name', '"a"'), (3, 3, 'kind', 'DtoH');
CREATE TABLE rocpd_pmc_event{0}(id INTEGER PRIMARY KEY, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event{0} VALUES (1, 4, 1, 2.0), (2, 4, 1, 3.5), (3, 8, 2, 250.0);
CREATE TABLE rocpd_metadata{0}(tag, value);
CREATE TABLE rocpd_track{0}(id INTEGER PRIMARY KEY, pid, tid, agent_id, stream_id, name_id);
INSERT INTO rocpd_track{0} VALUES (1, 1, 2, NULL, NULL, 5), (2, 1, NULL, 5, 4, NULL);
)";

inline std::string rocpd_script(std::string_view events, const RocpdRun& run) {
  return fmt::format(fmt::runtime(std::string(kRocpdDefinitions) + std::string(events)), run.suffix, run.host,
                     run.environment, run.start);
}

inline std::string rocpd_3(const RocpdRun& run = {}) {
  return rocpd_script(R"(
INSERT INTO rocpd_metadata{0} VALUES ('schema_version', '3');
CREATE TABLE rocpd_region{0}(id INTEGER PRIMARY KEY, pid, tid, start, end, name_id, event_id);
INSERT INTO rocpd_region{0} VALUES (1, 1, 2, {3} + 10, {3} + 90, 2, 1), (2, 1, 2, {3} + 20, {3} + 30, 1, 2),
  (3, 1, 2, {3} + 60, {3} + 80, 3, 3);
CREATE TABLE rocpd_kernel_dispatch{0}(id INTEGER PRIMARY KEY, pid, agent_id, stream_id, start, end, kernel_id, event_id, grid_size_x);
INSERT INTO rocpd_kernel_dispatch{0} VALUES (1, 1, 5, 4, {3} + 35, {3} + 50, 1, 4, 256), (2, 1, 5, 4, {3} + 50, {3} + 55, 2, 5, 1);
CREATE TABLE rocpd_memory_copy{0}(id INTEGER PRIMARY KEY, pid, dst_agent_id, src_agent_id, stream_id, start, end, name_id, event_id, size);
INSERT INTO rocpd_memory_copy{0} VALUES (1, 1, 0, 5, 4, {3} + 65, {3} + 75, 4, 6, 64);
CREATE TABLE rocpd_sample{0}(id INTEGER PRIMARY KEY, track_id, timestamp, event_id);
INSERT INTO rocpd_sample{0} VALUES (1, 1, {3} + 40, 7), (2, 2, {3} + 45, 8);
)",
                      run);
}

/// The same run.
inline std::string rocpd_4(const RocpdRun& run = {}) {
  return rocpd_script(R"(
INSERT INTO rocpd_metadata{0} VALUES ('schema_version', '4.0.0');
CREATE TABLE rocpd_timestamp{0}(id INTEGER PRIMARY KEY, value);
WITH RECURSIVE n(i) AS (SELECT 5 UNION ALL SELECT i + 5 FROM n WHERE i < 90)
  INSERT INTO rocpd_timestamp{0} SELECT i / 5, {3} + i FROM n;
CREATE TABLE rocpd_region{0}(id INTEGER PRIMARY KEY, track_id, start_id, end_id, name_id, event_id);
INSERT INTO rocpd_region{0} VALUES (1, 1, 2, 18, 2, 1), (2, 1, 4, 6, 1, 2), (3, 1, 12, 16, 3, 3);
CREATE TABLE rocpd_kernel_dispatch{0}(id INTEGER PRIMARY KEY, track_id, start_id, end_id, kernel_id, event_id, grid_size_x);
INSERT INTO rocpd_kernel_dispatch{0} VALUES (1, 2, 7, 10, 1, 4, 256), (2, 2, 10, 11, 2, 5, 1);
CREATE TABLE rocpd_memory_copy{0}(id INTEGER PRIMARY KEY, track_id, dst_agent_id, src_agent_id, start_id, end_id, name_id, event_id, size);
INSERT INTO rocpd_memory_copy{0} VALUES (1, 2, 0, 5, 13, 15, 4, 6, 64);
CREATE TABLE rocpd_sample{0}(id INTEGER PRIMARY KEY, track_id, timestamp_id, event_id, name_id);
INSERT INTO rocpd_sample{0} VALUES (1, 1, 8, 7, 5), (2, 2, 9, 8, 5);
)",
                      run);
}

/// Two processes, whose ids lie 2^32 apart.
inline const std::string kRpd = R"(
CREATE TABLE rocpd_string(id integer PRIMARY KEY, string);
INSERT INTO rocpd_string VALUES (1, ''), (2, 'hipLaunchKernel'), (3, 'KernelExecution'), (4, 'gemm'), (5, 'UserMarker'),
  (6, 'step'), (7, 'Barrier'), (4294967297, ''), (4294967298, 'hipMemcpy'), (4294967299, 'CopyHostToDevice');
CREATE TABLE rocpd_api(id integer PRIMARY KEY, pid, tid, start, end, apiName_id, args_id);
INSERT INTO rocpd_api VALUES (1, 30, 30, 110, 120, 2, 1), (2, 30, 30, 105, 150, 5, 6), (3, 30, 30, 160, 160, 5, 6),
  (4294967297, 31, 31, 110, 140, 4294967298, 4294967297);
CREATE TABLE rocpd_op(id integer PRIMARY KEY, gpuId, queueId, start, end, description_id, opType_id);
INSERT INTO rocpd_op VALUES (1, 2, 0, 125, 135, 4, 3), (2, 2, 0, 135, 140, 1, 7), (3, 2, 0, 0, 0, 4, 3),
  (4294967297, 3, 1, 115, 130, 4294967297, 4294967299);
CREATE TABLE rocpd_api_ops(id integer PRIMARY KEY, api_id, op_id);
INSERT INTO rocpd_api_ops VALUES (1, 4294967297, 4294967297), (2, 1, 1);
CREATE TABLE rocpd_kernelapi(api_ptr_id integer PRIMARY KEY, gridX);
INSERT INTO rocpd_kernelapi VALUES (1, 8);
CREATE TABLE rocpd_monitor(id integer PRIMARY KEY, deviceType, deviceId, monitorType, start, end, value varchar(255));
INSERT INTO rocpd_monitor VALUES (1, 'gpu', 2, 'sclk', 100, 130, '800'), (2, 'gpu', 2, 'sclk', 130, 170, 'N/A');
)";

}  // namespace rankscope::rocprof::writer
