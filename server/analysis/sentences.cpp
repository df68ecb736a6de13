// Findings in words.
#include <fmt/core.h>

#include <array>

#include "server/analysis/findings.h"

namespace rankscope {
namespace {

/// A C++ name can run to pages, nearly all of it parameters.
std::string quoted_name(std::string_view name) {
  constexpr std::size_t kLongest = 72;
  if (name.size() <= kLongest) return fmt::format("`{}`", name);
  std::size_t cut = std::min(name.find_first_of("<(", kLongest / 3), kLongest);
  while (cut > 0 && (static_cast<unsigned char>(name[cut]) & 0xc0) == 0x80) --cut;
  return fmt::format("`{}...`", name.substr(0, cut));
}

class Wording {
 public:
  Wording(const Trace& trace, const Finding& finding)
      : trace_(trace),
        finding_(finding),
        track_(trace.track(finding.track)),
        process_(trace.find_process(track_.process)),
        lost_(readable_duration(finding.charge.lost)) {}

  std::string sentence() const {
    if (finding_.scattered) return scattered();
    switch (finding_.kind) {
      case Finding::Kind::straggler:
        return fmt::format("{} {}; {}.", culprit(true), slowness(), consequence());
      case Finding::Kind::slow_iteration:
        return fmt::format("{}, {} {}; {}.",
                           finding_.iteration.empty() ? "Once" : "In " + finding_.iteration + " only",
                           culprit(false), slowness(), consequence());
      case Finding::Kind::load_imbalance:
        return fmt::format("The work {} is uneven: {} spends {} there and the median {} {}; {}.", place(),
                           culprit(false), readable_duration(finding_.own), peer(),
                           readable_duration(finding_.median), consequence());
      default:
        return lateness();
    }
  }

 private:
  bool is_rank() const { return process_ != nullptr && process_->is_rank != 0; }

  std::string culprit(bool opens_sentence) const {
    if (process_ == nullptr || track_.kind() == TrackKind::thread)
      return fmt::format("{} {} ({})", opens_sentence ? "Track" : "track", finding_.track,
                         trace_.text(track_.name));
    const std::string process = fmt::format("{} {}", is_rank() ? "rank" : "process", process_->id);
    std::string text = track_.kind() == TrackKind::gpu ? "the GPU of " + process : process;
    if (const std::string_view name = trace_.text(process_->name);
        !is_rank() && !name.empty() && name != process)
      text += fmt::format(" ({})", name);
    if (opens_sentence) text[0] = static_cast<char>(text[0] - 'a' + 'A');
    return text;
  }

  std::string_view peer() const {
    if (track_.kind() == TrackKind::main) return is_rank() ? "rank" : "process";
    return track_.kind() == TrackKind::gpu ? "GPU" : "thread";
  }

  std::string place() const {
    return finding_.function == kNone ? "outside the recorded calls"
                                      : "in " + quoted_name(trace_.function_name(finding_.function));
  }

  std::string waiting_place() const {
    return finding_.waits_in == kNone ? "" : " in " + quoted_name(trace_.function_name(finding_.waits_in));
  }

  std::string slowness() const {
    const double ratio = share_of(finding_.own, finding_.median);
    if (finding_.median == 0 || ratio >= 100) {
      return fmt::format("spends {} {}, where the median {} spends {}", readable_duration(finding_.own),
                         place(), peer(), finding_.median == 0 ? "none" : readable_duration(finding_.median));
    }
    if (ratio >= 2)
      return fmt::format("spends {:.1f} times as long {} as the median {}", ratio, place(), peer());
    return fmt::format("spends {:.0f} % longer {} than the median {}", 100 * (ratio - 1), place(), peer());
  }

  std::string passed_on() const {
    if (finding_.passed_on < finding_.charge.lost / 10) return "";
    return fmt::format(", {} of it through others that were held up", readable_duration(finding_.passed_on));
  }

  std::string consequence() const {
    const std::string_view whom = finding_.kind == Finding::Kind::load_imbalance ? "" : " for it";
    if (finding_.measured)
      return fmt::format("the others wait {}{}{}{}", lost_, whom, waiting_place(), passed_on());
    if (finding_.waits_in == kNone) return fmt::format("that costs the others about {}", lost_);
    return fmt::format("the others wait about {}{}{}", lost_, whom, waiting_place());
  }

  std::string lateness() const {
    constexpr std::array kVerbs = {"send", "receive", "arrive"};
    constexpr std::array kWaiters = {"receivers", "senders", "others"};
    const auto kind = static_cast<std::size_t>(finding_.kind);
    const bool several = finding_.more_culprits > 0;
    return fmt::format("{}{} {}{} late because of work {}; the {} wait {}{}{}.", culprit(true),
                       several ? fmt::format(" and {} more", finding_.more_culprits) : "", kVerbs.at(kind),
                       several ? "" : "s", place(), kWaiters.at(kind), lost_, waiting_place(), passed_on());
  }

  std::string scattered() const {
    if (finding_.kind == Finding::Kind::load_imbalance) {
      return fmt::format(
          "The work is uneven, in no one function: {} works for {} and the median {} for {}; the others wait "
          "about {}.",
          culprit(false), readable_duration(finding_.own), peer(), readable_duration(finding_.median), lost_);
    }
    constexpr std::array kAwaited = {"late senders", "late receivers", "the last to reach a collective"};
    return fmt::format(
        "Processes wait {} for {}, mostly{}; no one cause stands out, but {} is awaited most{}.", lost_,
        kAwaited.at(static_cast<std::size_t>(finding_.kind)), waiting_place(), culprit(false),
        finding_.function == kNone ? "" : ", and most delays arise " + place());
  }

  const Trace& trace_;
  const Finding& finding_;
  const TrackRecord& track_;
  const ProcessRecord* process_;
  std::string lost_;
};

}  // namespace

std::string_view kind_name(Finding::Kind kind) {
  constexpr std::array<std::string_view, 6> kNames = {"late_sender", "late_receiver",  "wait_at_collective",
                                                      "straggler",   "load_imbalance", "slow_iteration"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const Trace& trace, const Finding& finding) {
  return Wording(trace, finding).sentence();
}

}  // namespace rankscope
