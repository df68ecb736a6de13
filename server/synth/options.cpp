#include "server/synth/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/error.h"
#include "server/synth/noise.h"

namespace rankscope::synth {
namespace {

void check_fault(const Fault& fault, const Options& options) {
  const std::string_view name = kFaultNames[static_cast<std::size_t>(fault.kind)];
  if (needs_gpu(fault.kind) && options.format != Format::chrome)
    fail(ErrorCode::bad_request, "the fault {} needs a GPU; give --format chrome", name);
  if (is_on_all_ranks(fault.kind) && fault.rank)
    fail(ErrorCode::bad_request, "the fault {} is on all ranks; give it without :RANK", name);
  if (options.ranks < 2 && !is_on_all_ranks(fault.kind))
    fail(ErrorCode::bad_request, "a fault needs other ranks to suffer it; give 2 ranks or more");
  if (fault.rank >= options.ranks) {
    fail(ErrorCode::bad_request, "there is no rank {} for a fault; the last is {}", *fault.rank,
         options.ranks - 1);
  }
  if (fault.kind == FaultKind::late_sender && options.format == Format::chrome) {
    fail(ErrorCode::bad_request,
         "the training run of the chrome format sends no messages, so it has no late sender");
  }
}

}  // namespace

bool Options::has_fault(FaultKind kind, std::uint32_t rank) const {
  return std::ranges::any_of(
      faults, [&](const Fault& fault) { return fault.kind == kind && fault.rank.value_or(rank) == rank; });
}

std::string Options::host_of(std::uint32_t rank) const {
  return fmt::format("node{:03}", rank / ranks_per_host);
}

Time Options::clock_of(std::uint32_t rank, Time time) const {
  for (const Fault& fault : faults) {
    if (fault.kind != FaultKind::clock_skew || fault.rank != rank) continue;
    return time + clock_offset + static_cast<Time>(static_cast<double>(time) * clock_drift_ppm * 1e-6);
  }
  return time;
}

Fault parse_fault(std::string_view text) {
  const std::size_t colon = text.find(':');
  std::string name(text.substr(0, colon));
  std::ranges::replace(name, '-', '_');
  const auto* const kind = std::ranges::find(kFaultNames, name);
  Fault fault{static_cast<FaultKind>(kind - kFaultNames.begin())};
  bool valid = kind != kFaultNames.end();
  if (colon != std::string_view::npos) {
    const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), fault.rank.emplace());
    valid &= error == std::errc() && end == text.end();
  }
  if (valid) return fault;
  std::string names = fmt::to_string(fmt::join(kFaultNames, ", "));
  std::ranges::replace(names, '_', '-');
  fail(ErrorCode::bad_request, "'{}' is no fault; give KIND or KIND:RANK, with one of {}", text, names);
}

void settle(Options& options) {
  Noise choices(options.seed, 0, 0, Stream::choices);
  const std::uint64_t step = choices.below(options.steps);
  options.slow_step = options.slow_step.value_or(step);
  if (options.slow_step >= options.steps) {
    fail(ErrorCode::bad_request, "there is no step {} to slow down; the last is {}", *options.slow_step,
         options.steps - 1);
  }
  std::uint64_t rank = choices.below(options.ranks);
  for (auto fault = options.faults.begin(); fault != options.faults.end(); ++fault) {
    check_fault(*fault, options);
    const auto is_same = [&](const Fault& other) {
      return other.kind == fault->kind && (fault->kind != FaultKind::clock_skew || other.rank == fault->rank);
    };
    // Spread out, so that one fault does not hide another.
    if (!fault->rank && !is_on_all_ranks(fault->kind)) fault->rank = rank % options.ranks;
    rank += std::max<std::uint64_t>(1, options.ranks / options.faults.size());
    if (std::any_of(options.faults.begin(), fault, is_same)) {
      fail(ErrorCode::bad_request, "a fault is given twice; only clock-skew may repeat, on different ranks");
    }
  }
}

}  // namespace rankscope::synth
