#include "server/formats/chrome/kineto.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/formats/input/numbers.h"
#include "server/model/call_names.h"

namespace rankscope::chrome {
namespace {

bool is_nccl_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("ncclKernel") || name.starts_with("ncclDevKernel") || name.starts_with("ncclSym") ||
         name.starts_with("rccl");
}

std::uint64_t element_bytes(std::string_view dtype) {
  if (dtype == "Byte" || dtype == "Char" || dtype == "Bool" || dtype.starts_with("Float8")) return 1;
  if (dtype == "Half" || dtype == "BFloat16" || dtype == "Short") return 2;
  if (dtype == "Float" || dtype == "Int") return 4;
  return dtype == "Long" || dtype == "Double" || dtype == "ComplexFloat" ? 8 : 0;
}

std::optional<std::uint64_t> count_in(Json value) {
  const auto count = parse_integer(value.whole());
  return count && *count >= 0 ? std::optional<std::uint64_t>(*count) : std::nullopt;
}

}  // namespace

Work work_of(std::string_view category) {
  if (category == "kernel" || category == "gpu_memcpy" || category == "gpu_memset" || category == "Kernel" ||
      category == "Memcpy" || category == "Memset") {
    return Work::gpu;
  }
  if (category == "gpu_user_annotation") return Work::gpu_annotation;
  if (category == "cuda_sync") return Work::gpu_wait;
  return category == "Trace" || category == "overhead" ? Work::bookkeeping : Work::host;
}

bool frames_recording(const Event& event) {
  if (event.phase() == 'X') return event.cat.scalar() == "Trace";
  const std::string_view name = event.name.scalar();
  return name == "Record Window End" || name.starts_with("Iteration Start: ");
}

NameTraits traits_of(std::string_view name, Work work) {
  const bool collective = is_nccl_kernel(name) || name.starts_with("gloo:");
  if (collective || name.starts_with("nccl:") || name.starts_with("c10d::") || name == "record_param_comms") {
    return {contains(name, "barrier") ? Category::synchronisation : Category::communication, collective};
  }
  if (work == Work::gpu) return {Category::gpu};
  if (work == Work::gpu_wait) return {Category::synchronisation};
  return {.is_step = name.starts_with(kProfilerStep)};
}

void CollectiveFinder::note_name(std::string_view name) {
  has_alltoall_ |= name.starts_with("nccl:all_to_all");
  has_point_to_point_ |=
      name.starts_with("nccl:send") || name.starts_with("nccl:recv") || name.starts_with("nccl:coalesced");
}

std::string_view CollectiveFinder::operation_of(std::string_view name, Json args) const {
  if (const Json declared = args["Collective name"]; !declared.absent())
    return operation_in(declared.scalar()).name;
  // NCCL runs all-to-all and point-to-point operations with one kernel.
  if (contains(name, "SendRecv")) return has_alltoall_ && !has_point_to_point_ ? "alltoall" : "";
  return operation_in(name).name;
}

std::optional<CollectiveShare> CollectiveFinder::share_of(std::string_view name, Json args,
                                                          std::int64_t process_groups) const {
  CollectiveShare share{std::string(operation_of(name, args))};
  if (share.operation.empty()) return std::nullopt;

  std::string identity;
  if (const Json group = args["Process Group Name"]; !group.absent()) {
    const std::string description = args["Process Group Description"].string();
    const bool described = !description.empty() && description != "undefined";
    share.group_name = fmt::format("{} ({})", described ? description : "process group", group.string());
    identity = fmt::format("{} {}", group.scalar(), args["Process Group Ranks"].scalar());
    share.sequence = count_in(args["Seq"]);
  } else if (process_groups <= 1) {
    share.group_name = name.starts_with("gloo:") ? "gloo" : "nccl";
    identity = share.group_name + share.operation;
  } else {
    return std::nullopt;
  }
  share.group = link_key(identity, share.sequence ? UINT64_MAX : cycle_).low;
  const std::uint64_t size = element_bytes(args["dtype"].scalar());
  share.bytes_sent = size * count_in(args["In msg nelems"]).value_or(0);
  share.bytes_received = size * count_in(args["Out msg nelems"]).value_or(0);
  return share;
}

}  // namespace rankscope::chrome
