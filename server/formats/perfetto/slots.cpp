#include "server/formats/perfetto/slots.h"

#include <algorithm>

namespace rankscope::perfetto {

[[gnu::noinline]] void SlotWriter::begin(const SlotBegin& slot, std::string_view name,
                                         const Annotations& annotations, OpenSlots& open) {
  // So many are only open if the writer does not keep to the order.
  constexpr std::size_t kMostOpen = 256;
  Track& track = *slot.track;
  if (track.first_slot.empty()) track.first_slot = name;
  if (!slot.is_on_gpu()) sink_.enter(track.ref, slot.time, slot.function, slot.attributes);
  if (slot.activity == RocmActivity::other && open.empty()) return;
  if (open.size() == kMostOpen) give_up_on(open);
  open.push_back(slot);
  if (slot.activity == RocmActivity::other) return;

  const auto [entry, is_new] = functions_.try_emplace(slot.function);
  Function& function = entry->second;
  if (is_new) function = {std::string(name), sink_.meaning(slot.function)};
  if (!slot.is_on_gpu()) return;
  if (!function.on_gpu) {
    function.on_gpu = role_on_gpu(slot.activity, name, annotations);
    sink_.describe(slot.function, {{.gpu_role = function.on_gpu}});
    function.meaning = sink_.meaning(slot.function);
  }
  if (!track.gpu || (!track.gpu->has_kernels && function.on_gpu == Role::kernel))
    track.gpu = GpuClues::of(*function.on_gpu, name, annotations);
}

[[gnu::noinline]] void SlotWriter::end(Track& track, Time time, AttributesRef attributes, OpenSlots& open) {
  const auto found = std::ranges::find(open.rbegin(), open.rend(), &track, &SlotBegin::track);
  if (found == open.rend()) return sink_.leave(track.ref, time, attributes);
  const SlotBegin slot = *found;
  open.erase(std::next(found).base());
  if (slot.is_on_gpu()) {
    sink_.slot(track.ref, {slot.time, time}, slot.function, slot.attributes, attributes);
  } else {
    sink_.leave(track.ref, time, attributes);
  }
  if (slot.activity == RocmActivity::other) return;

  const Function& function = functions_.at(slot.function);
  const GpuTraceCall call{
      track.ref, {slot.time, std::max(slot.time, time)}, slot.function, function.meaning, slot.correlation};
  if (!slot.is_on_gpu()) return gpu_.add_host_call(call, function.name);
  if (is_gpu_work(function.meaning.gpu_role)) gpu_.add_gpu_work(call, function.name);
}

[[gnu::noinline]] void SlotWriter::give_up_on(OpenSlots& open) {
  for (const SlotBegin& slot : open) {
    if (slot.is_on_gpu()) sink_.enter(slot.track->ref, slot.time, slot.function, slot.attributes);
  }
  open.clear();
}

}  // namespace rankscope::perfetto
