#pragma once

#include "server/import/writer_catalog.h"

namespace rankscope {

/// Sends arrows, and ends whose calls are known, on to the shards in which they meet. Not thread-safe.
class ArrowRouter {
 public:
  ArrowRouter(const WriterCatalog& catalog, SpillWriter& spill) : catalog_(catalog), spill_(spill) {}

  void add(const Half& half);
  void add(const Message& message);

 private:
  /// The same in every part.
  std::uint64_t process_key(std::uint32_t process) const;

  const WriterCatalog& catalog_;
  SpillWriter& spill_;
  std::uint64_t arrows_ = 0;
};

}  // namespace rankscope
