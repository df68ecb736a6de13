#pragma once

#include <cstdint>
#include <string>

#include "server/model/reader.h"

namespace rankscope {

struct ImportOptions {
  ReadOptions read;
  /// The text of the user's category rules, which come before the built-in ones.
  std::string category_rules;
  /// They come from the environment, not from the command, so a store that they do not fit opens as it is.
  bool rules_are_default = false;
  /// What one rank may hold in memory for sorting and matching; the rest spills beside the store.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  /// Empty: beside the trace, or the user's cache folder where that is not writable.
  std::string cache_dir;
  /// If set, write a store that is complete without its source here, and use no cache.
  std::string output;
  bool align_clocks = false;
  /// A file is divided among threads in stripes of this size, if it has several for each.
  std::uint64_t stripe_bytes = std::uint64_t{4} << 20;
  /// No rank reads what more than this many have spilled. Each further level costs a pass over the events.
  std::uint32_t fan_in = 16;
  /// About so much of a trace is read for its preview, which takes a few tenths of a second.
  std::uint64_t preview_bytes = std::uint64_t{12} << 20;
};

}  // namespace rankscope
