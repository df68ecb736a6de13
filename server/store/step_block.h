#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "common/time.h"
#include "server/model/ids.h"
#include "server/store/layout.h"

/// A block is the 32-bit context before it, and then for each step a control byte, the time since the step
/// before, and the rest of the context. The control byte has the size codes of the time (bits 0-2) and of the
/// context (3-4), and the context's low bits. Sizes come before values so that decoding needs no branch.
namespace rankscope {

inline constexpr std::uint32_t kBlockSteps = 256;

constexpr std::uint64_t blocks_for(std::uint64_t steps) { return (steps + kBlockSteps - 1) / kBlockSteps; }

/// In bytes, by their codes.
constexpr unsigned time_size(unsigned code) { return code + (code + 1) / 8; }
constexpr unsigned context_size(unsigned code) { return code + (code + 1) / 4; }

/// In bytes, by control byte.
inline constexpr auto kStepSizes = [] {
  std::array<std::uint8_t, 256> sizes{};
  for (unsigned control = 0; control < sizes.size(); ++control)
    sizes[control] = static_cast<std::uint8_t>(1 + time_size(control & 7) + context_size(control >> 3 & 3));
  return sizes;
}();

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
  void add(CheckedFileWriter& file, Time time, ContextId context) {
    if (steps_ % kBlockSteps == 0 || bytes_.size() - used_ < kLongestStep) [[unlikely]]
      make_room(file, time);
    const auto delta = static_cast<std::uint64_t>(time - last_time_);
    const std::uint32_t high = context >> 3;
    const unsigned time_code = size_code<7>(delta);
    const auto control = static_cast<std::uint8_t>(time_code | size_code<3>(high) << 3 | context << 5);
    char* const out = bytes_.data() + used_;
    used_ += kStepSizes[control];
    ++steps_;
    last_time_ = time;
    last_context_ = context;
    out[0] = static_cast<char>(control);
    std::memcpy(out + 1, &delta, 8);
    std::memcpy(out + 1 + time_size(time_code), &high, 4);
  }
  /// For the step just added.
  void attach(std::uint64_t attributes);
  /// Writes the rest and fills in `steps`, `begin`, `end`, `steps_file` and `steps_offset`.
  void finish(CheckedFileWriter& file, TrackLayout& layout);

  std::uint64_t steps() const { return steps_; }
  Time last_time() const { return last_time_; }
  ContextId last_context() const { return last_context_; }

 private:
  static constexpr std::size_t kLongestStep = 1 + 8 + 4;

  /// Requires a value below 2^63.
  template <unsigned kMost>
  static unsigned size_code(std::uint64_t value) {
    return std::min((70U - __builtin_clzll(2 * value + 1)) / 8, kMost);
  }
  void make_room(CheckedFileWriter& file, Time time);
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
