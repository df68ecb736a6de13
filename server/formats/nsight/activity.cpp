#include "server/formats/nsight/activity.h"

#include <algorithm>
#include <array>

#include "common/ascii.h"

namespace rankscope::nsight {
namespace {

using NameOfWork = std::function<std::optional<std::string_view>(std::optional<std::int64_t> id)>;

/// `name_of` takes the value of `name_column`.
EventTable work_table(std::string table, SlotKind kind, std::string_view name_column, NameOfWork name_of,
                      const Columns& attribute_columns) {
  enum : std::uint8_t { start, end, pid, device, stream, correlation, name, first_attribute };
  Columns columns{"start", "end", "globalPid", "deviceId", "streamId", "correlationId", name_column};
  columns.insert(columns.end(), attribute_columns.begin(), attribute_columns.end());
  return {std::move(table), columns,
          [kind, columns, name_of = std::move(name_of)](const Row& row, RowEvent& event,
                                                        AttributeList& attributes) {
            event = {.use = RowEvent::Use::gpu_work,
                     .kind = kind,
                     .begin = row.integer(start),
                     .end = row.integer(end),
                     .process = global_id(row, pid).process_key(),
                     .device = row.integer_or_zero(device),
                     .line = row.integer_or_zero(stream),
                     .correlation = row.integer_or_zero(correlation),
                     .name = name_of(row.integer(name))};
            attributes.add_columns(columns, row, first_attribute);
            return true;
          }};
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

EventTable call_table(Strings& strings, std::string table, Library library) {
  constexpr std::int64_t kBacktraceClass = 67;  // Such a row repeats a call.
  enum : std::uint8_t { start, end, tid, name_id, result, correlation, event_class };
  Columns columns{"start", "end", "globalTid", "nameId", "returnValue"};
  if (library == Library::cuda) columns.insert(columns.end(), {"correlationId", "eventClass"});
  return {std::move(table), columns,
          [&strings, library](const Row& row, RowEvent& event, AttributeList& attributes) {
            if (library == Library::cuda && row.integer_or_zero(event_class) == kBacktraceClass) return false;
            const GlobalId id = global_id(row, tid);
            event = {.begin = row.integer(start),
                     .end = row.integer(end),
                     .process = id.process_key(),
                     .line = id.tid(),
                     .name = strings.find(row.integer(name_id))};
            if (const std::int64_t value = row.integer_or_zero(result); value != 0)
              attributes.add("returnValue", value);
            if (event.name && library == Library::system) event.kind = kind_of_system_call(*event.name);
            if (library != Library::cuda) return true;
            event.use = RowEvent::Use::call;
            event.correlation = row.integer_or_zero(correlation);
            if (event.name) event.name = without_version(*event.name);
            return true;
          }};
}

}  // namespace

void list_gpu_work(Strings& strings, const TableVisitor& visit) {
  visit(work_table("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", SlotKind::kernel, "graphId",
                   [](auto) { return "CUDA graph"; }, {"graphId"}));
  visit(work_table("CUPTI_ACTIVITY_KIND_KERNEL", SlotKind::kernel, "demangledName",
                   [&](auto id) { return strings.find(id); },
                   {"gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ", "registersPerThread",
                    "staticSharedMemory", "dynamicSharedMemory"}));
  visit(work_table("CUPTI_ACTIVITY_KIND_MEMCPY", SlotKind::copy, "copyKind", name_of_copy,
                   {"bytes", "srcKind", "dstKind"}));
  visit(work_table("CUPTI_ACTIVITY_KIND_MEMSET", SlotKind::copy, "value", [](auto) { return "Memset"; },
                   {"bytes"}));
}

void list_library_calls(Strings& strings, const TableVisitor& visit) {
  for (const char* table : {"CUBLAS_EVENTS", "CUDNN_EVENTS", "CUPTI_ACTIVITY_KIND_OPENACC_OTHER",
                            "CUPTI_ACTIVITY_KIND_OPENACC_DATA", "CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH"})
    visit(call_table(strings, table, Library::above_cuda));
  visit(call_table(strings, "CUPTI_ACTIVITY_KIND_RUNTIME", Library::cuda));
  visit(call_table(strings, "OSRT_API", Library::system));
}

}  // namespace rankscope::nsight
