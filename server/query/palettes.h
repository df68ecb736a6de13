#pragma once

#include <cstdint>

namespace rankscope {

namespace pb {
class RowBatch;
}

/// Rewrites the plain rows of a batch with the protocol's Palettes, unless they are too few to gain from it.
/// Thread-safe.
///
/// zstd codes each byte by how common it is in its whole block, and cannot tell that a column shows one phase
/// of the run in most rows. So the columns with the same commonest cell share a palette, sorted by frequency,
/// and most picks are the same few small numbers, whatever the phase.
void use_palettes(pb::RowBatch& batch, std::uint32_t columns);

}  // namespace rankscope
