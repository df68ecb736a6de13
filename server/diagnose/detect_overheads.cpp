// Parts of the account that speak for themselves: start-up, input and output, and copies that no kernel
// hides.
#include <fmt/core.h>

#include "server/diagnose/thresholds.h"
#include "server/diagnose/words.h"

namespace rankscope {
namespace {

struct Overhead {
  Part part;
  Reason reason;
  std::string_view kind;
  std::string_view happening;  ///< After "rank 3 spends long in `f`".
  std::string_view advice;
};

constexpr std::array<Overhead, 3> kOverheads = {{
    {Part::startup, Reason::startup, "startup", "",
     "This does not grow with the run; choose a window without it to see the rest."},
    {Part::io, Reason::io, "io", "",
     "Write less or less often, in larger pieces, from several processes, or beside the work."},
    {Part::copy, Reason::copy, "exposed_copy", " while no kernel runs",
     "Keep the data on the GPU, or copy it from pinned memory on a stream of its own while kernels run."},
}};

}  // namespace

void detect_overheads(const Evidence& evidence, std::vector<Finding>& findings) {
  const Trace& trace = evidence.trace;
  for (const Overhead& overhead : kOverheads) {
    std::vector<Delay> delays = evidence.own_delays([&](const ProcessAccount&, const CallTime& call) {
      return call.part == overhead.part ? call.time - call.explained : 0;
    });
    std::ranges::move(evidence.delays_for(overhead.reason), std::back_inserter(delays));
    for (const auto& [function, charge] : by_function(evidence, delays)) {
      const ProcessId process = evidence.sole_culprit(charge);
      const bool has_several_gpus =
          overhead.part == Part::copy && evidence.account.processes.front().width > 1;
      const bool is_one = process != kNone || (evidence.account.processes.size() == 1 && !has_several_gpus);
      std::string who = process != kNone ? words::process(trace, process)
                                         : fmt::format("the {}", words::peers(trace, is_one));
      if (overhead.part == Part::copy)
        who = process != kNone ? fmt::format("the GPU of {}", who) : is_one ? "the GPU" : "the GPUs";
      const std::string what = function == kNone
                                   ? fmt::format("{} start{} later than others", who, is_one ? "s" : "")
                                   : fmt::format("{} spend{} long {}{}", who, is_one ? "s" : "",
                                                 words::place(trace, function), overhead.happening);
      findings.push_back({overhead.kind, process, function, charge,
                          process == kNone ? threshold::kSpreadLoss : threshold::kCause,
                          words::capitalised(what), overhead.advice});
    }
  }
}

}  // namespace rankscope
