#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "server/formats/mpe/clog2_records.h"
#include "server/formats/mpe/info_format.h"

namespace rankscope::mpe {

/// What an event number means.
struct EventMeaning {
  enum class Piece { solo, start, end };

  Piece role = Piece::solo;
  std::int32_t state = 0;  ///< The number of its state's start event.
  std::string name;
  std::optional<std::uint32_t> color;
  InfoFormat format;
  FunctionRef function = FunctionRef::none;  ///< Of a start, from its first use on.
};

struct Clog2Definitions {
  std::unordered_map<std::int32_t, EventMeaning> events;
  std::unordered_map<std::uint64_t, std::int32_t> world_ranks;  ///< By `pair_key(communicator, rank)`.
  std::unordered_map<std::int32_t, std::string> hosts;          ///< By world rank.
};

/// The first pass, since MPI's states are defined at the very end of the file. It warns of damaged blocks.
/// In a damaged file or a preview, MPI's states whose definitions may have been missed go by number.
Clog2Definitions read_clog2_definitions(LogFile& file, const Clog2Preamble& preamble, TraceSink& sink);

}  // namespace rankscope::mpe
