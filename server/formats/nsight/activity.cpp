#include "server/formats/nsight/activity.h"

#include <algorithm>
#include <array>

#include "common/ascii.h"

namespace rankscope::nsight {
namespace {

using NameOfWork = std::function<std::optional<std::string_view>(std::optional<std::int64_t> id)>;

/// `name_of` takes the value of `name_column`.
void read_work_table(Export& file, std::string_view table, SlotKind kind, std::string_view name_column,
                     const NameOfWork& name_of, const Columns& attributes) {
  enum : std::uint8_t { start, end, pid, device, stream, correlation, name, first_attribute };
  Columns columns{"start", "end", "globalPid", "deviceId", "streamId", "correlationId", name_column};
  columns.insert(columns.end(), attributes.begin(), attributes.end());
  Timeline& timeline = file.timeline;
  file.for_each(table, columns, [&](const Row& row) {
    const auto time = timeline.interval(row.integer(start), row.integer(end));
    if (!time) return;
    Process& process = file.process(global_id(row, pid));
    const TrackRef track =
        timeline.stream(process, row.integer(device).value_or(0), row.integer(stream).value_or(0));
    timeline.attributes(track).add_columns(columns, row, first_attribute);
    timeline.add_gpu_work(process, track, *time, timeline.function(name_of(row.integer(name)), kind),
                          row.integer(correlation).value_or(0));
  });
}

std::string_view name_of_copy(std::optional<std::int64_t> kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Memcpy", "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoA", "Memcpy AtoH", "Memcpy AtoA", "Memcpy AtoD",
       "Memcpy DtoA", "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP", "Memcpy Unified HtoD",
       "Memcpy Unified DtoH", "Memcpy Unified DtoD"});
  return kNames[kind && *kind > 0 && *kind < std::ssize(kNames) ? *kind : 0];
}

/// "cudaMemcpy" for "cudaMemcpy_v3020". A short number, as in "cuMemAlloc_v2", is part of the name.
std::string_view without_version(std::string_view name) {
  std::size_t digits = 0;
  while (digits < name.size() && is_digit(name[name.size() - 1 - digits])) ++digits;
  const std::string_view rest = name.substr(0, name.size() - digits);
  return digits >= 4 && rest.ends_with("_v") ? rest.substr(0, rest.size() - 2) : name;
}

/// Helper threads spend their lives in these, which must not count as work.
SlotKind kind_of_system_call(std::string_view name) {
  constexpr auto kIdle =
      std::to_array<std::string_view>({"poll", "ppoll", "epoll_wait", "epoll_pwait", "select", "pselect",
                                       "accept", "accept4", "pause", "sigwait", "sigwaitinfo", "sigtimedwait",
                                       "sigsuspend", "wait", "wait3", "wait4", "waitid", "waitpid"});
  constexpr auto kLocks = std::to_array<std::string_view>(
      {"futex", "sem_timedwait", "sem_clockwait", "pthread_cond_clockwait", "pthread_mutex_timedlock",
       "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock", "pthread_timedjoin_np"});
  if (std::ranges::find(kIdle, name) != kIdle.end()) return SlotKind::idle;
  return std::ranges::find(kLocks, name) != kLocks.end() ? SlotKind::lock : SlotKind::call;
}

enum class Library : std::uint8_t { above_cuda, cuda, system };

void read_call_table(Export& file, std::string_view table, Library library) {
  constexpr std::int64_t kBacktraceClass = 67;  // Such a row repeats a call.
  enum : std::uint8_t { start, end, tid, name_id, result, correlation, event_class };
  Columns columns{"start", "end", "globalTid", "nameId", "returnValue"};
  if (library == Library::cuda) columns.insert(columns.end(), {"correlationId", "eventClass"});
  Timeline& timeline = file.timeline;
  file.for_each(table, columns, [&](const Row& row) {
    if (library == Library::cuda && row.integer(event_class) == kBacktraceClass) return;
    const auto time = timeline.interval(row.integer(start), row.integer(end));
    if (!time) return;
    const GlobalId id = global_id(row, tid);
    Process& process = file.process(id);
    const TrackRef track = timeline.thread(process, id.tid());
    std::optional<std::string_view> name = file.strings.find(row.integer(name_id));
    if (name && library == Library::cuda) name = without_version(*name);
    const Function function = timeline.function(
        name, name && library == Library::system ? kind_of_system_call(*name) : SlotKind::call);
    if (const std::int64_t value = row.integer(result).value_or(0); value != 0)
      timeline.attributes(track).add("returnValue", value);
    if (library != Library::cuda) return timeline.add_slot(track, *time, function);
    timeline.add_call(process, track, *time, function, row.integer(correlation).value_or(0));
  });
}

}  // namespace

void read_gpu_work(Export& file) {
  read_work_table(file, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", SlotKind::kernel, "graphId",
                  [](auto) { return "CUDA graph"; }, {"graphId"});
  read_work_table(file, "CUPTI_ACTIVITY_KIND_KERNEL", SlotKind::kernel, "demangledName",
                  [&](auto id) { return file.strings.find(id); },
                  {"gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ", "registersPerThread",
                   "staticSharedMemory", "dynamicSharedMemory"});
  read_work_table(file, "CUPTI_ACTIVITY_KIND_MEMCPY", SlotKind::copy, "copyKind", name_of_copy,
                  {"bytes", "srcKind", "dstKind"});
  read_work_table(file, "CUPTI_ACTIVITY_KIND_MEMSET", SlotKind::copy, "value", [](auto) { return "Memset"; },
                  {"bytes"});
  file.timeline.end_gpu_work();
}

void read_library_calls(Export& file) {
  for (const std::string_view table :
       {"CUBLAS_EVENTS", "CUDNN_EVENTS", "CUPTI_ACTIVITY_KIND_OPENACC_OTHER",
        "CUPTI_ACTIVITY_KIND_OPENACC_DATA", "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH"})
    read_call_table(file, table, Library::above_cuda);
  read_call_table(file, "CUPTI_ACTIVITY_KIND_RUNTIME", Library::cuda);
  read_call_table(file, "OSRT_API", Library::system);
}

}  // namespace rankscope::nsight
