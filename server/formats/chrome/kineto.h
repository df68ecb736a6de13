#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/formats/chrome/event.h"
#include "server/model/sink.h"

// What the names, categories and arguments of PyTorch's profiler mean.
namespace rankscope::chrome {

/// What a slot's `cat` says of its thread.
enum class Work : std::uint8_t { host, gpu, gpu_annotation, gpu_wait, bookkeeping };
Work work_of(std::string_view category);

/// Whether it is the profiler's own span around the recording, or a mark of its ends.
bool frames_recording(const Event& event);

/// What a slot's name says.
struct NameTraits {
  std::optional<Category> category;
  bool is_collective = false;  ///< It is the one slot that stands for a rank's share of a collective.
  bool is_step = false;
};
NameTraits traits_of(std::string_view name, Work work);

/// A rank's share of an NCCL or gloo collective.
struct CollectiveShare {
  std::string operation;
  std::string group_name;
  std::uint64_t group = 0;
  std::optional<std::uint64_t> sequence;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
};

/// Says which collective a slot of one file belongs to.
class CollectiveFinder {
 public:
  /// Without sequence numbers, only files of one `cycle` match.
  explicit CollectiveFinder(std::uint32_t cycle) : cycle_(cycle) {}

  /// Call it once for each name of a slot. Kineto writes the host's operations ahead of their kernels.
  void note_name(std::string_view name);
  /// Requires `is_collective`. Nothing for point-to-point operations, and where the event does not tell which
  /// of several `process_groups` it belongs to.
  std::optional<CollectiveShare> share_of(std::string_view name, Json args,
                                          std::int64_t process_groups) const;

 private:
  std::string_view operation_of(std::string_view name, Json args) const;

  std::uint32_t cycle_;
  bool has_alltoall_ = false;
  bool has_point_to_point_ = false;
};

}  // namespace rankscope::chrome
