#include "server/formats/otf2/flow_event.h"

#include <algorithm>
#include <utility>

namespace rankscope::otf2 {
namespace {

/// In the order of kFlowAttributes.
std::array<std::int64_t*, kFlowAttributes.size()> attributes_of(FlowEvent& flow) {
  return {&flow.from_call.begin, &flow.from_call.end, &flow.from_region,   &flow.to_rank,
          &flow.to_location,     &flow.to_time,       &flow.to_call.begin, &flow.to_call.end,
          &flow.to_region,       &flow.posted,        &flow.bytes,         &flow.tag};
}

bool is_plausible(const FlowEvent& flow) {
  const std::array times{flow.from_call.begin, flow.from_call.end, flow.to_time,
                         flow.to_call.begin,   flow.to_call.end,   flow.posted};
  const std::array numbers{flow.from_region, flow.to_rank, flow.to_location, flow.to_region};
  return std::ranges::all_of(times, is_valid_time) &&
         std::ranges::all_of(numbers, [](auto number) { return std::in_range<std::uint32_t>(number); });
}

}  // namespace

OTF2_ErrorCode write_flow_event(OTF2_EvtWriter* events, OTF2_TimeStamp time, FlowEvent flow) {
  const Owned<OTF2_AttributeList, OTF2_AttributeList_Delete> list(OTF2_AttributeList_New());
  for (OTF2_AttributeRef id = 0; const std::int64_t* value : attributes_of(flow)) {
    const OTF2_ErrorCode status = OTF2_AttributeList_AddInt64(list.get(), id++, *value);
    if (status != OTF2_SUCCESS) return status;
  }
  return OTF2_EvtWriter_ParameterUnsignedInt(events, list.get(), time, flow.parameter,
                                             static_cast<std::uint64_t>(flow.kind));
}

std::optional<FlowEvent> read_flow_event(OTF2_ParameterRef parameter, std::uint64_t value,
                                         const OTF2_AttributeList* attributes) {
  if (value > UINT8_MAX || !is_flow(static_cast<ArrowKind>(value))) return std::nullopt;
  FlowEvent flow{static_cast<ArrowKind>(value), parameter};
  for (OTF2_AttributeRef id = 0; std::int64_t * field : attributes_of(flow)) {
    if (OTF2_AttributeList_GetInt64(attributes, id++, field) != OTF2_SUCCESS) return std::nullopt;
  }
  return is_plausible(flow) ? std::optional(flow) : std::nullopt;
}

}  // namespace rankscope::otf2
