#include "server/formats/perfetto/rocm.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/ascii.h"

namespace rankscope::perfetto {
namespace {

std::optional<std::uint32_t> first_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  return number_from<std::uint16_t>(take_digits(text));
}

/// 4 for "COMPUTE AGENT [4] QUEUE [0]", and nothing for "HIP Activity Stream 1".
std::optional<std::uint32_t> device_in_name(std::string_view track) {
  const std::string name = lower_case(track);
  return first_number(
      name.substr(0, std::min({name.find("stream"), name.find("queue"), name.find("thread")})));
}

}  // namespace

RocmActivity activity_of(std::string_view category) {
  if (category == "device_hip") return RocmActivity::device_operation;
  if (category == "rocm_hip" || category == "rocm_hsa" || category == "rocm_rccl")
    return RocmActivity::runtime_call;
  if (category.starts_with("rocm_")) category.remove_prefix(std::string_view("rocm_").size());
  if (category == "hip_api" || category == "hsa_api" || category == "rccl_api")
    return RocmActivity::runtime_call;
  if (category == "kernel_dispatch") return RocmActivity::kernel;
  return category == "memory_copy" ? RocmActivity::copy : RocmActivity::other;
}

bool tells_of_gpu(std::string_view annotation) {
  if (annotation.ends_with("_id")) annotation.remove_suffix(3);
  return annotation.ends_with("agent") || annotation == "node" || annotation == "device" ||
         annotation == "op";
}

Role role_on_gpu(RocmActivity activity, std::string_view name, const Annotations& annotations) {
  if (activity != RocmActivity::device_operation)
    return activity == RocmActivity::copy ? Role::copy : Role::kernel;
  const std::string operation = annotations("op");
  if (operation == "BARRIER" || name == "Marker") return Role::gpu_synchronisation;
  const bool is_named_copy =
      name.starts_with("CopyHostTo") || name.starts_with("CopyDeviceTo") || name == "FillBuffer";
  return operation == "COPY" || is_named_copy ? Role::copy : Role::kernel;
}

GpuClues GpuClues::of(Role role, std::string_view name, const Annotations& annotations) {
  GpuClues clues{role == Role::kernel, role == Role::copy && name.ends_with("DEVICE_TO_HOST")};
  const std::string key = clues.has_kernels ? "agent" : clues.copies_to_host ? "src_agent" : "dst_agent";
  for (const std::string& spelling : {key, key + "_id", std::string("node_id"), std::string("device")}) {
    if (!clues.agent) clues.agent = first_number(annotations(spelling));
  }
  return clues;
}

void find_devices(std::span<GpuTrack> tracks) {
  std::map<std::uint32_t, std::uint32_t> devices_of_agents;
  std::set<std::uint32_t> devices;
  for (auto& [name, clues, device] : tracks) {
    if (!clues.has_kernels) continue;
    device = device_in_name(name).value_or(clues.agent.value_or(0));
    devices.insert(device);
    if (clues.agent) devices_of_agents.emplace(*clues.agent, device);
  }
  for (auto& [name, clues, device] : tracks) {
    if (clues.has_kernels) continue;
    // A track of copies is named after where they go.
    const auto agent = clues.agent || clues.copies_to_host ? clues.agent : device_in_name(name);
    if (agent && devices_of_agents.contains(*agent)) {
      device = devices_of_agents[*agent];
    } else if (!devices.empty() && (!agent || (devices.size() == 1 && devices_of_agents.empty()))) {
      device = *devices.begin();
    } else {
      device = agent.value_or(0);
    }
  }
}

std::optional<std::int64_t> tid_in_name(std::string_view track) {
  const std::size_t open = track.find(" (");
  if (!track.starts_with("THREAD ") || open == std::string_view::npos || !track.ends_with(')'))
    return std::nullopt;
  return number_from<std::int64_t>(track.substr(open + 2, track.size() - open - 3));
}

}  // namespace rankscope::perfetto
