#include "server/formats/otf2/problems.h"

#include <fmt/core.h>

namespace rankscope::otf2 {
namespace {

struct Wording {
  WarningKind kind;
  std::string_view message;
};

/// In the order of Problem.
constexpr std::array<Wording, Problems::kKinds> kWordings = {{
    {"leave_of_outer_call", "a leave names an outer call, so the calls inside that were ended with it"},
    {"leave_of_closed_call", "a leave names a call that its caller's leave had ended, and was dropped"},
    {"leave_of_other_region", "a leave names a region that is not open, and ended the innermost call"},
    {"leave_without_enter", "a leave has no open call, and was dropped"},
    {"time_out_of_order", "an event's time is out of order, and was moved to that of the event before"},
    {"undefined_region", "a region is not defined, and is named by its number"},
    {"undefined_context",
     "a calling context is not defined or is its own caller, so its stack is incomplete"},
    {"undefined_communicator", "an event names a communicator that is not defined, and was dropped"},
    {"undefined_metric", "a metric's values do not fit any definition, and were dropped"},
    {"no_peer",
     "a send or receive names a rank outside its communicator, like MPI_PROC_NULL, and is no message"},
    {"unfinished_collective", "a collective begins but never ends, and was dropped"},
    {"calls_and_samples", "a location has both calls and samples; the kind that came second was dropped"},
    {"one_sided_transfer", "a one-sided transfer or GPU copy is no message, so its bytes are in no total"},
    {"damaged_event", "a flow is not as `rankscope export` writes them, and was dropped"},
    {"unknown_event", "an event is of a kind that this libotf2 does not know, and was skipped"},
}};

}  // namespace

void Problems::report(std::string_view file, TraceSink& sink) const {
  for (std::size_t i = 0; i < kKinds; ++i) {
    const auto [count, position] = tallies_[i];
    if (count == 0) continue;
    sink.warn(kWordings[i].kind,
              fmt::format("{} (first at event {} of {})", kWordings[i].message, position, file), count);
  }
}

}  // namespace rankscope::otf2
