#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "server/synth/program.h"

namespace rankscope::synth {

/// A call on the host, or work on a GPU stream.
struct Operation {
  enum class Kind : std::uint8_t {
    step,
    annotation,
    torch_operator,
    collective_operator,
    runtime,
    kernel,
    copy,
    nccl_kernel
  };

  Kind kind = Kind::torch_operator;
  std::string_view name;  ///< A step's lacks its number.
  Interval time;
  Time in_callees = 0;
  std::uint64_t external_id = 0;  ///< Of the operator that it is, or belongs to.
  std::uint64_t correlation = 0;  ///< Joins a launch to its GPU work; else 0.

  bool is_on_gpu() const { return kind >= Kind::kernel; }
};

/// Data-parallel training of a small network with PyTorch, one GPU for each rank. A segment is a step, and
/// its meeting the all-reduce of the gradients.
class Training final : public Program {
 public:
  /// The options must be settled, and outlive it.
  explicit Training(const Options& options) : options_(options) {}

  /// What a rank does in a step, by its own clock, callers first. The view holds until the next call.
  std::span<const Operation> operations(std::uint32_t rank, const Segment& step);

  std::uint64_t segment_count() const override { return options_.steps; }
  Arrival arrival(std::uint32_t rank, const Segment& step) override;
  Time meeting_length(std::uint64_t step) const override;
  Time delay(FaultKind fault, std::uint64_t step) const override;
  std::string_view faulty_function(FaultKind fault) const override;

 private:
  const Options& options_;
  std::vector<Operation> operations_;
};

}  // namespace rankscope::synth
