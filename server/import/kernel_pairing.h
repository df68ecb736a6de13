#pragma once

#include "server/import/collective_pairing.h"
#include "server/import/message_pairing.h"

/// Pairs the kernels that send with those that receive. Unlike an MPI trace, each rank's file holds only some
/// iterations, so equal counts do not show that the n-th send meets the n-th receive. But a GPU buffers
/// little: a kernel that waits, ends with its partner.
namespace rankscope {

/// What one file holds of one side of a channel.
struct RecordedKernels {
  std::vector<SizedEnd> ends;  ///< By begin.
  Interval recorded;
  StepRange steps;
  std::uint32_t run = 0;
};

/// A place in a list of RecordedKernels.
struct KernelPlace {
  std::uint32_t file = kNone;
  std::uint32_t end = kNone;
};

/// For each receive of each file the place of its send, if that is sure. The files are those of one sending
/// and one receiving rank, which has several if it was recorded again, or ran in several replicas.
std::vector<std::vector<KernelPlace>> pair_kernels(std::span<const RecordedKernels> senders,
                                                   std::span<const RecordedKernels> receivers);

}  // namespace rankscope
