#pragma once

#include "common/table_spec.h"

/// Every table that the server answers with. The requests in proto/ say which. An answer of several tables
/// has a namespace, and sends them in this order. Released columns are never renamed or removed.
///
/// client/viewer/generate.js reads this file for the viewer's types, so keep to the forms that are used here.
namespace rankscope::tables {

using enum ColumnKind;

// clang-format off
/// `kind` is main, thread, gpu or other. A `pid` or `tid` that is no integer is null, and is part of the name.
inline constexpr TableSpec kTracks = TableSpec::rows().with({
    {"track", integer},
    {"name", text},
    {"host", text, kNullable},
    {"process", integer, kNullable},
    {"thread", integer, kNullable | kWide},
    {"pid", integer, kNullable | kWide},
    {"tid", integer, kNullable | kWide},
    {"rank", integer, kNullable},
    {"process_name", text, kNullable | kForPrograms},
    {"kind", text},
    {"lane", integer, kForPrograms},
    {"steps", integer, kForPrograms},
    {"begin_ns", time, kForPrograms},
    {"end_ns", time, kForPrograms},
    {"active_ns", duration},
    {"waiting_ns", duration},
    {"device", integer, kNullable | kForPrograms},
});

/// `place` is that of the first track in the selection.
inline constexpr TableSpec kTrackGroups = TableSpec::rows().with({
    {"place", integer},
    {"tracks", integer},
    {"host", text, kNullable},
    {"process", integer, kNullable},
    {"process_name", text, kNullable},
});

/// A stack is outermost first, and empty when idle.
inline constexpr TableSpec kStacks = TableSpec::rows().with({
    {"track", integer},
    {"stack", text, kListed},
});

inline constexpr TableSpec kFunctionTimes = TableSpec::rows().with({
    {"function", text},
    {"calls", integer, kNullable},
    {"inclusive_ns", duration},
    {"exclusive_ns", duration},
    {"category", text},
    {"function_id", integer, kForPrograms},
});

/// The parts of a row of a profile that lie on the host's tracks and on the GPU's. `annotation_ns` is the part of
/// `exclusive_ns` that is no work.
inline constexpr TableSpec kProfileParts = TableSpec::rows().with({
    {"host_calls", integer, kNullable | kForPrograms},
    {"host_inclusive_ns", duration, kForPrograms},
    {"host_exclusive_ns", duration, kForPrograms},
    {"gpu_calls", integer, kNullable | kForPrograms},
    {"gpu_inclusive_ns", duration, kForPrograms},
    {"gpu_exclusive_ns", duration, kForPrograms},
    {"annotation_ns", duration, kForPrograms},
});

inline constexpr TableSpec kProfile = kFunctionTimes.with(kProfileParts.columns());

inline constexpr TableSpec kProfileByTrack = TableSpec::rows().with({
    {"track", integer},
}).with(kProfile.columns());

inline constexpr TableSpec kProfileByProcess = TableSpec::rows().with({
    {"process", integer, kNullable},
}).with(kProfile.columns());

inline constexpr TableSpec kProfileTree = TableSpec::rows().with({
    {"depth", integer},
}).with(kFunctionTimes.columns()).with({
    {"context", integer, kForPrograms},
    {"parent", integer, kNullable | kForPrograms},
}).with(kProfileParts.columns());

inline constexpr TableSpec kProfileByCategory = TableSpec::rows().with({
    {"category", text},
    {"calls", integer, kNullable},
    {"inclusive_ns", duration},
    {"exclusive_ns", duration},
}).with(kProfileParts.columns());

/// `launches` counts pieces of work, inclusively. Exclusive time goes to the innermost function that is no launch
/// call. `function` is null for work that was launched outside all calls. `value` is that of the attribute
/// `split_by`. `flops` and `flops_per_s` are of the calls whose shapes and types are recorded.
inline constexpr TableSpec kLaunched = TableSpec::rows().with({
    {"function", text, kNullable},
    {"launches", integer},
    {"gpu_inclusive_ns", duration},
    {"gpu_exclusive_ns", duration},
    {"flops_per_s", real, kNullable},
    {"value", text, kNullable},
    {"flops", real, kNullable | kForPrograms},
    {"function_id", integer, kNullable | kForPrograms},
});

/// The leaves are the kernels and copies, and have `on_gpu`. Their time is exclusive in a row above them.
inline constexpr TableSpec kLaunchedTree = TableSpec::rows().with({
    {"depth", integer},
}).with(kLaunched.columns()).with({
    {"on_gpu", boolean, kForPrograms},
});

inline constexpr TableSpec kSlots = TableSpec::rows().with({
    {"track", integer},
    {"depth", integer},
    {"function", text},
    {"begin_ns", time},
    {"end_ns", time},
    {"context", integer, kForPrograms},
});

/// `attributes` is a JSON object.
inline constexpr TableSpec kSlotsWithAttributes = kSlots.with({
    {"attributes", text, kNullable},
    {"source_file", text, kNullable},
    {"source_line", integer, kNullable},
});

/// `kind` is message, flow or wiring.
inline constexpr TableSpec kMessages = TableSpec::rows().with({
    {"from_process", integer, kNullable},
    {"to_process", integer, kNullable},
    {"from_track", integer, kNullable},
    {"to_track", integer, kNullable},
    {"send_ns", time},
    {"receive_ns", time},
    {"bytes", bytes},
    {"tag", integer, kNullable | kWide},
    {"kind", text},
    {"label", text, kNullable},
});

/// `root` is a process, and `members` says how many there are.
inline constexpr TableSpec kCollectives = TableSpec::rows().with({
    {"operation", text},
    {"communicator", text},
    {"root", integer, kNullable},
    {"members", integer},
    {"begin_ns", time},
    {"end_ns", time},
    {"bytes", bytes},
    {"sequence", integer, kWide},
});

inline constexpr TableSpec kCollectiveMembers = kCollectives.with({
    {"process", integer, kNullable},
    {"track", integer, kNullable},
    {"member_begin_ns", time},
    {"member_end_ns", time},
    {"bytes_sent", bytes},
    {"bytes_received", bytes},
});

/// Both sizes are included. `wait_ns` and `transfer_ns` are sums over the members, and add up to `total_ns`.
/// `last_share` is that of the operations which `last_process` entered last.
inline constexpr TableSpec kCollectiveSummary = TableSpec::rows().with({
    {"operation", text},
    {"communicator", text},
    {"members", integer},
    {"min_bytes", bytes, kNullable},
    {"max_bytes", bytes, kNullable | kForPrograms},
    {"count", integer},
    {"total_ns", duration},
    {"wait_ns", duration, kNullable},
    {"transfer_ns", duration, kNullable},
    {"algorithm_bytes_per_s", real, kNullable},
    {"bus_bytes_per_s", real, kNullable},
    {"last_process", integer, kNullable},
    {"last_share", share, kNullable},
});

/// With a `rate_unit`, `min`, `max` and `mean` are in that unit. `total` is the growth of an accumulated
/// counter, and the integral over seconds of any other. `owner` says whose counter it is, for people.
inline constexpr TableSpec kCounters = TableSpec::rows().with({
    {"counter", integer},
    {"name", text},
    {"scope", text, kNullable},
    {"process", integer, kNullable},
    {"track", integer, kNullable},
    {"unit", text, kNullable},
    {"category", text, kNullable},
    {"accumulated", boolean},
    {"samples", integer},
    {"rate_unit", text, kNullable},
    {"min", real, kNullable},
    {"max", real, kNullable},
    {"mean", real, kNullable},
    {"total", real, kNullable},
    {"color", integer, kNullable | kForPrograms},
    {"total_unit", text, kNullable},
    {"owner", text, kNullable | kForPrograms},
});

/// `rate` is that since the value before, for accumulated counters only.
inline constexpr TableSpec kCounterValues = TableSpec::rows().with({
    {"counter", integer},
    {"name", text},
    {"time_ns", time},
    {"value", real},
    {"rate", real, kNullable},
});

/// NaN where unknown.
inline constexpr TableSpec kCounterColumns = TableSpec::rows().with({
    {"counter", integer},
    {"min", real, kListed},
    {"max", real, kListed},
    {"mean", real, kListed},
});

inline constexpr TableSpec kMarkers = TableSpec::rows().with({
    {"time_ns", time},
    {"name", text},
    {"process", integer, kNullable},
    {"track", integer, kNullable},
    {"attributes", text, kNullable},
});

/// A column of a table that SQL can read. A condition on an `indexed` one spares reading the other rows.
inline constexpr TableSpec kSqlSchema = TableSpec::rows().with({
    {"table", text},
    {"column", text},
    {"type", text},
    {"indexed", boolean},
});

inline constexpr TableSpec kDensity = TableSpec::record().with({
    {"exact", boolean},
    {"messages", integer, kListed},
    {"flows", integer, kListed},
    {"collectives", integer, kListed},
    {"markers", integer, kListed},
});

/// The lists are in the order of the categories. What is missing to 1 is idle.
inline constexpr TableSpec kActivity = TableSpec::record().with({
    {"from_ns", time},
    {"cell_ns", duration},
    {"tracks", integer},
    {"compute", share, kListed},
    {"communication", share, kListed},
    {"synchronisation", share, kListed},
    {"io", share, kListed},
    {"gpu", share, kListed},
});

namespace spread {

inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"count", integer},
    {"median_ns", duration, kNullable},
});

/// Four members of each bin. Each is either a process or a track.
inline constexpr TableSpec kBins = TableSpec::rows("bins").with({
    {"first_process", integer, kNullable},
    {"first_track", integer, kNullable},
    {"last_process", integer, kNullable},
    {"last_track", integer, kNullable},
    {"min_process", integer, kNullable},
    {"min_track", integer, kNullable},
    {"max_process", integer, kNullable},
    {"max_track", integer, kNullable},
    {"min_ns", duration},
    {"max_ns", duration},
});

}  // namespace spread

namespace diagnose {

inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"from_ns", time},
    {"to_ns", time},
    {"processes", integer},
    {"load_balance", share, kNullable},
    {"communication_efficiency", share, kNullable},
    {"parallel_efficiency", share, kNullable},
    {"backward_messages", integer},
    {"waits_trusted", boolean},
    {"serialisation_efficiency", share, kNullable},
    {"transfer_efficiency", share, kNullable},
    {"process_efficiency", share, kNullable},
    {"thread_efficiency", share, kNullable},
    {"thread_load_balance", share, kNullable},
    {"thread_synchronisation_efficiency", share, kNullable},
    {"clock_correction_ns", duration},
});

/// Costliest first. `share` is of all processes' time, `track` is the culprit's, `waits_in` a function and
/// `iteration` a name. The example is the stretch that shows it best, and `example_track` waits in it.
inline constexpr TableSpec kFindings = TableSpec::rows("findings").with({
    {"kind", text},
    {"process", integer, kNullable},
    {"function", text, kNullable},
    {"lost_ns", duration},
    {"from_ns", time},
    {"to_ns", time},
    {"text", text},
    {"share", share},
    {"track", integer, kForPrograms},
    {"waits_in", text, kNullable | kForPrograms},
    {"iteration", text, kNullable | kForPrograms},
    {"example_from_ns", time, kForPrograms},
    {"example_to_ns", time, kForPrograms},
    {"example_track", integer, kNullable | kForPrograms},
    {"advice", text, kForPrograms},
});

/// Sentences on what could not be examined or trusted.
inline constexpr TableSpec kNotes = TableSpec::rows("notes").with({
    {"text", text},
});

/// Every part, in a fixed order.
inline constexpr TableSpec kAccount = TableSpec::rows("account").with({
    {"part", text},
    {"ns", duration},
    {"share", share},
});

inline constexpr TableSpec kParts = TableSpec::rows("parts").with({
    {"useful_ns", duration},
    {"waiting_ns", duration},
    {"transfer_ns", duration},
    {"threads_ns", duration},
    {"gpu_idle_ns", duration},
    {"copy_ns", duration},
    {"io_ns", duration},
    {"startup_ns", duration},
    {"unknown_ns", duration},
});

/// One of these three comes last, if the request says `by`.
inline constexpr TableSpec kByProcess = TableSpec::rows("by_process").with({
    {"process", integer, kNullable},
    {"track", integer, kForPrograms},
}).with(kParts.columns());

/// A row for each thread or GPU that counts. A GPU goes by its first stream.
inline constexpr TableSpec kByThread = TableSpec::rows("by_thread").with({
    {"process", integer, kNullable},
    {"track", integer},
}).with(kParts.columns());

inline constexpr TableSpec kByIteration = TableSpec::rows("by_iteration").with({
    {"iteration", integer},
    {"name", text},
    {"from_ns", time},
    {"to_ns", time, kForPrograms},
}).with(kParts.columns());

}  // namespace diagnose

namespace gpu {

/// The four parts sum to `span_ns`. The launch delay runs from the end of a launch to the begin of its work, and the queue
/// holds the work that has been launched and has not begun. The rate is that of the 32 longest copies that no kernel hides.
inline constexpr TableSpec kDevices = TableSpec::rows("devices").with({
    {"process", integer, kNullable},
    {"device", integer},
    {"span_ns", duration},
    {"compute_ns", duration},
    {"exposed_communication_ns", duration},
    {"exposed_copy_ns", duration},
    {"idle_ns", duration},
    {"communication_ns", duration},
    {"launches", integer, kForPrograms},
    {"mean_launch_delay_ns", duration, kNullable},
    {"mean_queue_length", real, kNullable},
    {"copy_bytes_per_s", real, kNullable},
    {"track", integer, kForPrograms},
    {"from_ns", time, kForPrograms},
    {"to_ns", time, kForPrograms},
});

/// By device, and then most time first. The example is the longest stretch.
inline constexpr TableSpec kIdle = TableSpec::rows("idle").with({
    {"process", integer, kNullable},
    {"device", integer},
    {"cause", text},
    {"idle_ns", duration},
    {"function", text, kNullable},
    {"track", integer, kForPrograms},
    {"host_track", integer, kNullable | kForPrograms},
    {"example_from_ns", time, kForPrograms},
    {"example_to_ns", time, kForPrograms},
});

inline constexpr TableSpec kDevicesByIteration = TableSpec::rows("devices").with({
    {"iteration", integer},
    {"name", text},
}).with(kDevices.columns());

inline constexpr TableSpec kIdleByIteration = TableSpec::rows("idle").with({
    {"iteration", integer},
    {"name", text, kForPrograms},
}).with(kIdle.columns());

}  // namespace gpu

namespace critical_path {

/// `hops` are from track to track.
inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"from_ns", time},
    {"to_ns", time},
    {"length_ns", duration},
    {"hops", integer},
    {"line_exact", boolean, kForPrograms},
});

/// Most time first. `function` is null outside all calls. `mean_ns` is exclusive, on the first track and the
/// streams of each process, and `imbalance_ns` is `path_ns` above that.
inline constexpr TableSpec kFunctions = TableSpec::rows("functions").with({
    {"function", text, kNullable},
    {"path_ns", duration},
    {"share", share},
    {"mean_ns", duration},
    {"imbalance_ns", duration},
    {"category", text, kNullable},
    {"function_id", integer, kNullable | kForPrograms},
});

/// Most time first.
inline constexpr TableSpec kProcesses = TableSpec::rows("processes").with({
    {"process", integer, kNullable},
    {"path_ns", duration},
    {"share", share},
});

/// By time, each beginning where the one before ends.
inline constexpr TableSpec kLine = TableSpec::rows("line").with({
    {"track", integer},
    {"process", integer, kNullable},
    {"from_ns", time},
    {"to_ns", time},
});

}  // namespace critical_path

namespace matrix {

inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"processes", integer},
    {"bins", integer},
    {"processes_per_bin", integer},
    {"messages", integer},
    {"bytes", bytes},
    {"wait_ns", duration},
});

inline constexpr TableSpec kAxis = TableSpec::rows("axis").with({
    {"bin", integer},
    {"first_process", integer},
    {"last_process", integer},
});

/// Those with messages or waits, by sender and then receiver. The processes are the first of their bins. The last two
/// columns are of the messages whose time under way is known.
inline constexpr TableSpec kCells = TableSpec::rows("cells").with({
    {"from_process", integer},
    {"to_process", integer},
    {"messages", integer},
    {"bytes", bytes},
    {"wait_ns", duration},
    {"late_sender_ns", duration},
    {"late_receiver_ns", duration},
    {"from_bin", integer, kForPrograms},
    {"to_bin", integer, kForPrograms},
    {"transfer_ns", duration, kNullable},
    {"bytes_per_s", real, kNullable},
});

/// From the least size to the greatest, in powers of two. Both ends are included.
inline constexpr TableSpec kSizes = TableSpec::rows("sizes").with({
    {"min_bytes", bytes},
    {"max_bytes", bytes},
    {"messages", integer},
    {"bytes", bytes},
});

}  // namespace matrix

namespace iterations {

/// `function` is null if none repeats. With `between`, its calls end the iterations. Where those follow from the
/// period of the calls, `period_calls` says how many a usual one has on `period_process`, whose steps time all.
inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"function", text, kNullable},
    {"count", integer},
    {"processes", integer},
    {"iterations_per_bin", integer, kForPrograms},
    {"processes_per_bin", integer, kForPrograms},
    {"between", boolean, kForPrograms},
    {"period_calls", integer, kNullable},
    {"period_process", integer, kNullable},
});

/// By iteration, then process. `busy_ns` is the time that is not waiting, and `exposed_ns` the communication
/// that no compute overlaps.
inline constexpr TableSpec kCells = TableSpec::rows("cells").with({
    {"iteration", integer},
    {"process", integer, kNullable},
    {"track", integer, kForPrograms},
    {"from_ns", time},
    {"to_ns", time},
    {"length_ns", duration},
    {"busy_ns", duration},
    {"communication_ns", duration},
    {"exposed_ns", duration},
    {"column", integer, kForPrograms},
    {"row", integer, kForPrograms},
});

/// `median_ns` and `max_ns` are of its length; the three after them are means.
inline constexpr TableSpec kIterations = TableSpec::rows("iterations").with({
    {"iteration", integer},
    {"name", text},
    {"from_ns", time},
    {"to_ns", time, kForPrograms},
    {"processes", integer, kForPrograms},
    {"median_ns", duration},
    {"max_ns", duration},
    {"busy_ns", duration},
    {"communication_ns", duration},
    {"exposed_ns", duration},
    {"busiest_process", integer, kNullable},
    {"busiest_ns", duration},
    {"busiest_track", integer, kForPrograms},
});

}  // namespace iterations

namespace histogram {

inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"calls", integer},
    {"total_ns", duration},
    {"min_ns", duration, kNullable},
    {"mean_ns", duration, kNullable},
    {"max_ns", duration, kNullable},
    {"logarithmic", boolean, kForPrograms},
});

/// Both ends are included. The last three columns are of the bin's longest call.
inline constexpr TableSpec kBins = TableSpec::rows("bins").with({
    {"min_ns", duration},
    {"max_ns", duration},
    {"calls", integer},
    {"total_ns", duration},
    {"track", integer, kNullable | kForPrograms},
    {"begin_ns", time, kNullable | kForPrograms},
    {"end_ns", time, kNullable | kForPrograms},
});

}  // namespace histogram

namespace clocks {

/// `aligned` says that they have been already. A broken collective is a synchronising one that some member
/// leaves before another has entered it.
inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"aligned", boolean},
    {"at_ns", time},
    {"shifted_processes", integer},
    {"backward_messages", integer},
    {"backward_messages_after", integer},
    {"broken_collectives", integer},
    {"broken_collectives_after", integer},
});

/// `evidence` is how many messages and collectives bear on it.
inline constexpr TableSpec kProcesses = TableSpec::rows("processes").with({
    {"process", integer},
    {"host", text, kNullable},
    {"offset_ns", duration},
    {"drift_ppm", real},
    {"evidence", integer},
});

}  // namespace clocks

namespace compare {

/// `per_process` says whether times and calls are means.
inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"per_process", boolean},
    {"base_processes", integer},
    {"new_processes", integer},
    {"base_elapsed_ns", duration},
    {"new_elapsed_ns", duration},
    {"elapsed_change", share, kNullable},
    {"base_active_ns", duration},
    {"new_active_ns", duration},
});

/// By the size of `change_ns`, largest first. A function that one side lacks has zeros there. `change` is null
/// if the base has no time, and `function_id` is that in the new run.
inline constexpr TableSpec kFunctions = TableSpec::rows("functions").with({
    {"function", text},
    {"base_exclusive_ns", duration},
    {"new_exclusive_ns", duration},
    {"change_ns", duration},
    {"change", share, kNullable},
    {"base_calls", real, kNullable},
    {"new_calls", real, kNullable},
    {"calls_change", real, kNullable | kForPrograms},
    {"base_inclusive_ns", duration, kForPrograms},
    {"new_inclusive_ns", duration, kForPrograms},
    {"inclusive_change_ns", duration, kForPrograms},
    {"category", text, kForPrograms},
    {"function_id", integer, kNullable | kForPrograms},
});

}  // namespace compare

namespace fit {

/// Three rows for each host. `value` is the string, or null if the trace cannot support one, and `given` says
/// that it came with the request. `note` says why there is no value, or why to doubt it.
inline constexpr TableSpec kFits = TableSpec::rows("fits").with({
    {"host", text, kNullable},
    {"option", text},
    {"value", text, kNullable},
    {"given", boolean},
    {"calls", integer},
    {"sizes", integer},
    {"outliers", integer},
    {"median_error", share, kNullable},
    {"max_error", share, kNullable},
    {"max_error_ns", duration, kNullable},
    {"note", text, kNullable},
});

/// A piece holds for sizes above its boundary.
inline constexpr TableSpec kPieces = TableSpec::rows("pieces").with({
    {"host", text, kNullable},
    {"option", text},
    {"boundary", bytes},
    {"seconds", real},
    {"seconds_per_byte", real},
});

/// `low_ns` and `high_ns` are the quartiles.
inline constexpr TableSpec kPoints = TableSpec::rows("points").with({
    {"host", text, kNullable},
    {"option", text},
    {"bytes", bytes},
    {"calls", integer},
    {"low_ns", duration},
    {"median_ns", duration},
    {"high_ns", duration},
    {"fitted_ns", real, kNullable},
});

}  // namespace fit

namespace export_trace {

inline constexpr TableSpec kRecord = TableSpec::record().with({
    {"format", text},
    {"files", integer},
    {"bytes", bytes},
    {"tracks", integer},
});

/// What the format cannot hold.
inline constexpr TableSpec kWarnings = TableSpec::rows("warnings").with({
    {"kind", text},
    {"count", integer},
    {"message", text},
});

}  // namespace export_trace
// clang-format on

}  // namespace rankscope::tables
