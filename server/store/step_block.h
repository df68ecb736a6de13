#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/time.h"
#include "server/model/ids.h"
#include "server/store/layout.h"

namespace rankscope {

inline constexpr std::uint32_t kBlockSteps = 256;

constexpr std::uint64_t blocks_for(std::uint64_t steps) { return (steps + kBlockSteps - 1) / kBlockSteps; }

/// Steps in memory. Step i holds `contexts[i]` from `times[i]` to `times[i + 1]`; times never fall.
struct StepBlock {
  std::uint32_t size = 0;
  ContextId previous = kIdle;  ///< What held before the first step.
  std::array<Time, kBlockSteps + 1> times;
  std::array<ContextId, kBlockSteps> contexts;

  ContextId before(std::uint32_t step) const { return step == 0 ? previous : contexts[step - 1]; }
};

/// Attributes of the slot that a step opens.
struct [[gnu::packed]] StepAttributes {
  std::uint8_t step;
  std::uint64_t reference;
};

/// Writes one track's steps as blocks. It holds less than a block in memory, and the directory.
class StepEncoder {
 public:
  /// Requires that `time` does not fall.
  void add(CheckedFileWriter& file, Time time, ContextId context);
  /// For the step just added.
  void attach(std::uint64_t attributes);
  /// Writes the rest and fills in `steps`, `begin`, `end`, `steps_file` and `steps_offset`.
  void finish(CheckedFileWriter& file, TrackLayout& layout);

  std::uint64_t steps() const { return steps_; }
  Time last_time() const { return last_time_; }
  ContextId last_context() const { return last_context_; }

 private:
  void begin_block(CheckedFileWriter& file, Time time);
  void flush(CheckedFileWriter& file);

  std::vector<char> bytes_;
  std::size_t used_ = 0;
  std::uint64_t steps_ = 0;
  Time last_time_ = -kTimeLimit;
  ContextId last_context_ = kIdle;
  std::vector<StepAttributes> attributes_;
  std::vector<StepBlockRecord> directory_;
};

/// Decodes `block.size` steps that came from a CheckedFile. Contexts keep their writer's numbers.
/// Times are clamped to `latest`, which also becomes `times[size]`.
void decode_steps(std::string_view bytes, Time first_time, Time latest, StepBlock& block);

}  // namespace rankscope
