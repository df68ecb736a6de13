#pragma once

#include "server/derive/subtrace.h"
#include "server/formats/facts/facts.h"

/// The things of an open store, as a reader would describe them to a sink. Copies and exports of every format
/// take them from here. References to other things are left unset.
namespace rankscope {

ProcessInfo process_info(const Trace& trace, const Subtrace& subtrace, ProcessId id);
TrackInfo track_info(const Trace& trace, const Subtrace& subtrace, TrackId id);
FunctionInfo function_info(const Trace& trace, FunctionId id);
CounterInfo counter_info(const Trace& trace, const Subtrace& subtrace, std::uint32_t number);
TraceFacts trace_facts(const Trace& trace, const Subtrace& subtrace);

}  // namespace rankscope
