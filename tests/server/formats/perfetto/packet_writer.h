#pragma once

#include <vector>

#include "tests/support/proto_writer.h"

/// Writes Perfetto traces. Each function gives whole packets, unless it gives a Proto.
namespace rankscope::perfetto::writer {

using testing::Proto;

inline std::string packet(Proto content, std::uint64_t sequence = 1) {
  return Proto().message(1, content.number(10, sequence)).bytes;
}

inline Proto reading(std::uint64_t clock, std::uint64_t time) {
  return Proto().number(1, clock).number(2, time);
}

inline Proto snapshot(const std::vector<Proto>& readings) {
  Proto all;
  for (const Proto& one : readings) all.message(1, one);
  return Proto().message(6, all);
}

/// How a recording starts, `boot` nanoseconds after its host did and at that time of day.
inline std::string config(std::uint64_t boot, std::uint64_t real) {
  return packet(snapshot({reading(6, boot), reading(1, real)})) + packet(Proto().text(33, ""));
}

inline std::string process(std::uint64_t uuid, int pid, std::string_view name) {
  return packet(
      Proto().message(60, Proto().number(1, uuid).message(3, Proto().number(1, pid).text(6, name))));
}

inline std::string thread(std::uint64_t uuid, int pid, int tid, std::string_view name = "") {
  return packet(Proto().message(
      60, Proto().number(1, uuid).message(4, Proto().number(1, pid).number(2, tid).text(5, name))));
}

inline std::string track(std::uint64_t uuid, std::uint64_t parent, std::string_view name, Proto more = {}) {
  return packet(Proto().message(60, more.number(1, uuid).number(5, parent).text(2, name)));
}

inline std::string event(std::uint64_t time, const Proto& content, std::uint64_t sequence = 1) {
  return packet(Proto().number(8, time).message(11, content), sequence);
}

inline Proto begin(std::uint64_t uuid, std::string_view name) {
  return Proto().number(9, 1).number(11, uuid).text(23, name);
}
inline Proto end(std::uint64_t uuid) { return Proto().number(9, 2).number(11, uuid); }
inline Proto instant(std::uint64_t uuid) { return Proto().number(9, 3).number(11, uuid).text(23, "mark"); }
inline Proto legacy(char phase, Proto more = {}) { return Proto().message(6, more.number(2, phase)); }

inline std::string slot(std::uint64_t uuid, std::string_view name, std::uint64_t from, std::uint64_t to,
                        const Proto& more = {}) {
  return event(from, {begin(uuid, name).bytes + more.bytes}) + event(to, end(uuid));
}

/// What ROCm's tools add to a begin.
inline Proto rocm(std::string_view category, std::uint64_t correlation, std::string_view key = "",
                  int value = 0) {
  Proto more = Proto().text(22, category).fixed(47, correlation);
  return key.empty() ? more : more.message(4, Proto().text(10, key).number(3, value));
}

/// As rocprof-sys writes a rank whose GPU 1 is agent 5. Hosts differ in when they were booted.
inline std::string rocm_run(int pid = 7) {
  const std::uint64_t boot = pid * 1000;
  return config(boot, 1'700'000'000'000'000'000) + process(1, pid, "/bin/app") + thread(2, pid, pid) +
         track(3, 1, "GPU Kernel Dispatch [1] Queue 2") +
         track(4, 1, "GPU Memory Copy to Agent [0] Thread 0") +
         slot(2, "hipGraphLaunch", boot, boot + 5, rocm("rocm_hip_api", 1)) +
         slot(2, "hipMemcpy", boot + 10, boot + 60, rocm("rocm_hip_api", 2)) +
         slot(2, "hipLaunchKernel", boot + 62, boot + 64, rocm("rocm_hip_api", 3)) +
         slot(2, "ncclAllReduce", boot + 61, boot + 65, rocm("rocm_rccl", 4)) +
         slot(2, "MPI_Barrier", boot + 100 + pid, boot + 120) +
         slot(3, "gemm", boot + 10, boot + 30, rocm("rocm_kernel_dispatch", 1, "node_id", 5)) +
         slot(3, "axpy", boot + 28, boot + 40, rocm("rocm_kernel_dispatch", 1, "node_id", 5)) +
         slot(3, "ncclDevKernel_Generic", boot + 70 + pid, boot + 90, rocm("rocm_kernel_dispatch", 3)) +
         slot(4, "MEMORY_COPY_DEVICE_TO_HOST", boot + 45, boot + 55,
              rocm("rocm_memory_copy", 2, "src_agent", 5));
}

/// As Chromium writes: interned names, default tracks, and times and thread times that add up.
inline std::string browser_run() {
  const auto start = [](std::uint64_t microseconds, std::string_view name) {
    const Proto defaults = Proto().number(58, 64).message(11, Proto().number(11, 2).number(31, 3));
    return packet(
        snapshot({reading(3, microseconds * 1000), reading(64, microseconds).number(3, 1).number(4, 1000)})
            .number(13, 1)
            .message(59, defaults)
            .message(12, Proto()
                             .message(2, Proto().number(1, 1).text(2, name))
                             .message(3, Proto().number(1, 1).text(2, "key"))
                             .message(29, Proto().number(1, 1).text(2, "value"))));
  };
  const Proto list =
      Proto().text(10, "list").message(12, Proto().real(5, 0.5)).message(12, Proto().number(7, 255));
  const Proto nested =
      Proto().text(10, "in").message(11, list).message(11, Proto().number(1, 1).number(2, 1));
  const Proto counter = Proto().message(8, Proto().number(1, 1).number(4, 1000).number(5, 1));
  return start(100, "first") + thread(2, 7, 8, "Compositor") + track(3, 2, "cpu", counter) +
         event(0, Proto().number(9, 1).number(10, 1).number(12, 5).message(
                      4, Proto().number(1, 1).number(17, 1))) +
         packet(Proto().number(8, 2).text(69, "")) +
         packet(Proto().number(8, 101'000).number(58, 3).message(11, instant(2).fixed(47, 1))) +
         event(3, Proto().number(9, 2).text(12, "\x02").message(4, nested)) + start(200, "second") +
         event(1, Proto().number(9, 1).number(10, 1).number(12, 9).fixed(48, 1)) +
         event(1, Proto().number(9, 2));
}

}  // namespace rankscope::perfetto::writer
