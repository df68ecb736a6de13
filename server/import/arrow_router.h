#pragma once

#include "server/import/open_links.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

/// Sends arrows, and ends whose calls are known, on to the shards in which they meet. Not thread-safe.
class ArrowRouter {
 public:
  ArrowRouter(const WriterCatalog& catalog, SpillWriter& spill, std::uint64_t memory)
      : catalog_(catalog), spill_(spill), links_(memory) {}

  /// For the end of a link that may be joined here, as soon as the reader has given it.
  void announce(Half& half) { half.ticket = links_.announce(half, spill_); }
  void add(const Half& half);
  void add(const Message& message);
  void end_part() { links_.end_part(spill_); }

 private:
  /// The same in every part.
  std::uint64_t process_key(std::uint32_t process) const;

  const WriterCatalog& catalog_;
  SpillWriter& spill_;
  OpenLinks links_;
  std::uint64_t arrows_ = 0;
};

}  // namespace rankscope
