#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "server/formats/otf2/library.h"
#include "server/model/sink.h"

/// OTF2 has neither flows nor launches. Our exports write each as a parameter event where it starts, which
/// other tools pass over: its value is the arrow's kind, and its attributes say the rest.
namespace rankscope::otf2 {

/// A parameter's name. A label follows it after one blank.
inline constexpr std::string_view kFlowParameter = "rankscope::flow";

struct FlowEvent {
  ArrowKind kind = ArrowKind::flow;
  OTF2_ParameterRef parameter = 0;
  Interval from_call;
  std::int64_t from_region = kNone;
  std::int64_t to_rank = 0;
  std::int64_t to_location = kNone;  ///< Its place among those of the rank; kNone if it has no track.
  Time to_time = 0;
  Interval to_call;
  std::int64_t to_region = kNone;
  Time posted = 0;
  std::int64_t bytes = 0;
  std::int64_t tag = kNoTag;
};

/// The names of the attributes, which must be an archive's first.
inline constexpr auto kFlowAttributes = std::to_array<std::string_view>(
    {"from_call_begin_ns", "from_call_end_ns", "from_region", "to_rank", "to_location", "to_ns",
     "to_call_begin_ns", "to_call_end_ns", "to_region", "posted_ns", "bytes", "tag"});

OTF2_ErrorCode write_flow_event(OTF2_EvtWriter* events, OTF2_TimeStamp time, FlowEvent flow);

/// Nothing if it is not as `write_flow_event` writes them.
std::optional<FlowEvent> read_flow_event(OTF2_ParameterRef parameter, std::uint64_t value,
                                         const OTF2_AttributeList* attributes);

/// The `identity` of the track of a location, by which a flow of another part names it.
constexpr std::uint64_t location_identity(std::uint64_t process, std::uint64_t place) {
  return process << 32 | place;
}

}  // namespace rankscope::otf2
