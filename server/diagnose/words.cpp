#include "server/diagnose/words.h"

#include <fmt/core.h>

namespace rankscope::words {

std::string process(const Trace& trace, ProcessId id, TrackId track) {
  const ProcessRecord* record = trace.find_process(id);
  if (record == nullptr)
    return track == kNone ? "a process"
                          : fmt::format("track {} ({})", track, trace.text(trace.track(track).name));
  if (record->is_rank != 0) return fmt::format("rank {}", id);
  const std::string number = fmt::format("process {}", id);
  const std::string_view name = trace.text(record->name);
  return name.empty() || name == number ? number : fmt::format("{} ({})", number, name);
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

std::string_view peers(const Trace& trace, bool one) {
  if (!trace.processes().empty() && trace.processes()[0].is_rank != 0) return one ? "rank" : "ranks";
  return one ? "process" : "processes";
}

std::string function(const Trace& trace, FunctionId id) {
  // A C++ name can run to pages, nearly all of it parameters.
  constexpr std::size_t kLongest = 72;
  const std::string_view name = trace.function_name(id);
  if (name.size() <= kLongest) return fmt::format("`{}`", name);
  std::size_t cut = std::min(name.find_first_of("<(", kLongest / 3), kLongest);
  while (cut > 0 && (static_cast<unsigned char>(name[cut]) & 0xc0) == 0x80) --cut;
  return fmt::format("`{}...`", name.substr(0, cut));
}

std::string place(const Trace& trace, FunctionId id) {
  return id == kNone ? "outside the recorded calls" : "in " + function(trace, id);
}

std::string spends_longer(Time own, Time usual, std::string_view place, std::string_view peer) {
  const double ratio = share_of(own, usual);
  if (ratio >= 10)
    return fmt::format("spends {} {}, where the median {} spends {}", readable_duration(own), place, peer,
                       readable_duration(usual));
  if (ratio >= 2) return fmt::format("spends {:.1f} times as long {} as the median {}", ratio, place, peer);
  return fmt::format("spends {:.0f} % longer {} than the median {}", 100 * (ratio - 1), place, peer);
}

std::string sentence(const Trace& trace, const Finding& finding, FunctionId waits_in) {
  const Charge& charge = finding.charge;
  const bool is_rough = trace.manifest().sampled || charge.estimated > charge.cost / 10;
  const auto amount = [&](Time time) { return (is_rough ? "about " : "") + readable_duration(time); };
  if (charge.elsewhere > charge.cost / 20) {
    return fmt::format("{}; that costs {}, and {} with the smaller ones like it.", finding.what,
                       amount(charge.cost - charge.elsewhere), readable_duration(charge.cost));
  }
  const Time waited = charge.cost - charge.through(Via::own);
  if (waited < charge.cost / 10) return fmt::format("{}; that costs {}.", finding.what, amount(charge.cost));
  if (waited < charge.cost - charge.cost / 10) {
    return fmt::format("{}; that costs {}, of which others wait {}.", finding.what, amount(charge.cost),
                       readable_duration(waited));
  }
  if (charge.usual_via() == Via::early_end)
    return fmt::format("{}; others end sooner, by {} in all.", finding.what, amount(charge.cost));
  const std::string place = waits_in == kNone ? "" : " in " + function(trace, waits_in);
  const std::string inherited = charge.inherited < charge.cost / 10
                                    ? ""
                                    : fmt::format(", {} of it behind those that were held up first",
                                                  readable_duration(charge.inherited));
  // The cost is a mean over the threads of each process, and so no thread's own wait.
  if (charge.usual_via() >= Via::thread_barrier) {
    return fmt::format("{}; threads wait{}, which costs {}{}.", finding.what, place, amount(charge.cost),
                       inherited);
  }
  return fmt::format("{}; others wait {}{}{}.", finding.what, amount(charge.cost), place, inherited);
}

}  // namespace rankscope::words
