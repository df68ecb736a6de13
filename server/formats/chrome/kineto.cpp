#include "server/formats/chrome/kineto.h"

#include <fmt/core.h>

#include "common/ascii.h"

namespace rankscope::chrome {
namespace {

std::uint64_t element_bytes(std::string_view dtype) {
  if (dtype == "Byte" || dtype == "Char" || dtype == "Bool" || dtype.starts_with("Float8")) return 1;
  if (dtype == "Half" || dtype == "BFloat16" || dtype == "Short") return 2;
  if (dtype == "Float" || dtype == "Int") return 4;
  return dtype == "Long" || dtype == "Double" || dtype == "ComplexFloat" ? 8 : 0;
}

}  // namespace

std::optional<std::uint64_t> count_in(Json value) {
  const auto count = number_from<std::int64_t>(value.whole());
  return count && *count >= 0 ? std::optional<std::uint64_t>(*count) : std::nullopt;
}

SlotKind slot_kind_of(std::string_view category) {
  // The capitalised ones are of 2021.
  if (category == "cpu_op") return SlotKind::host;
  if (category == "kernel" || category == "Kernel") return SlotKind::kernel;
  if (category == "cuda_runtime" || category == "cuda_driver" || category == "Runtime")
    return SlotKind::runtime_call;
  if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" || category == "Memset")
    return SlotKind::copy;
  if (category == "gpu_user_annotation") return SlotKind::gpu_annotation;
  if (category == "cuda_sync") return SlotKind::gpu_wait;
  return category == "Trace" || category == "overhead" ? SlotKind::bookkeeping : SlotKind::host;
}

MeaningHints hints_of(SlotKind kind) {
  switch (kind) {
    case SlotKind::bookkeeping:
      return {.role = Role::annotation};
    case SlotKind::kernel:
      return {.gpu_role = Role::kernel};
    case SlotKind::copy:
      return {.gpu_role = Role::copy};
    case SlotKind::gpu_annotation:
      return {.gpu_role = Role::annotation};
    case SlotKind::gpu_wait:
      return {.role = Role::gpu_synchronisation, .gpu_role = Role::gpu_synchronisation};
    default:
      return {};
  }
}

bool frames_recording(const Event& event) {
  if (event.phase() == 'X') return event.cat.scalar() == "Trace";
  const std::string_view name = event.name.scalar();
  return name == "Record Window End" || name.starts_with("Iteration Start: ");
}

std::optional<std::uint64_t> launch_flow_id(const Event& event) {
  const std::string_view category = event.cat.scalar();
  const bool is_launch = category == "ac2g" || (category == "async" && event.name.scalar() == "launch");
  return is_launch ? count_in(event.id) : std::nullopt;
}

[[gnu::noinline]] CommunicationFacts communication_facts(Json args, TraceSink& sink) {
  CommunicationFacts facts;
  Json group, description, ranks, dtype;
  for_each_member(args, [&](std::string_view key, Json value) {
    if (key == "Collective name") facts.name_operation(value.scalar());
    if (key == "Process Group Name") group = value;
    if (key == "Process Group Description") description = value;
    if (key == "Process Group Ranks") ranks = value;
    if (key == "dtype") dtype = value;
    if (key == "Seq") facts.sequence = count_in(value);
    if (key == "In msg nelems") facts.bytes_sent = count_in(value).value_or(0);
    if (key == "Out msg nelems") facts.bytes_received = count_in(value).value_or(0);
    if (key != "Src Rank" && key != "Dst Rank") return;
    if (const auto peer = count_in(value); peer && *peer <= INT32_MAX) facts.peer = *peer;
  });
  facts.bytes_sent *= element_bytes(dtype.scalar());
  facts.bytes_received *= element_bytes(dtype.scalar());
  if (group.absent()) return facts;
  const bool described = !description.scalar().empty() && description.scalar() != "undefined";
  facts.group_name =
      sink.text(fmt::format("{} ({})", described ? description.string() : "process group", group.string()));
  facts.group = link_key(fmt::format("{} {}", group.scalar(), ranks.scalar())).low;
  return facts;
}

}  // namespace rankscope::chrome
