#pragma once

#include <unordered_map>

#include "server/import/external_sorter.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

/// Sends arrows on to their shards. Links are matched here, within a part; channels later, across parts.
/// Not thread-safe.
class ArrowRouter {
 public:
  ArrowRouter(const WriterCatalog& catalog, SpillWriter& spill, WarningLog& warnings, const SortSpace& space);

  /// Takes an end whose call is known.
  void add(const Half& half);
  void add(const Message& message);
  void end_part();

 private:
  struct LinkHalf : Half {
    auto place() const { return std::tuple(key, kind == ArrowKind::flow ? posting.time : 0, posting.serial); }
    bool operator<(const LinkHalf& other) const { return place() < other.place(); }
  };
  struct KeyHash {
    std::size_t operator()(LinkKey key) const noexcept { return key.high * 0x9e3779b97f4a7c15 + key.low; }
  };

  void add_link(const Half& half);
  void sort_from_now_on();
  void join(const Half& start, const Half& end);
  std::uint64_t shard_key(std::uint32_t process) const;

  const WriterCatalog& catalog_;
  SpillWriter& spill_;
  WarningLog& warnings_;
  // Few links are open at once, and keys seldom repeat, so ends wait in a table. When either does not
  // hold, they and all later ones are sorted instead.
  std::unordered_map<LinkKey, Half, KeyHash> waiting_;
  std::size_t most_waiting_;
  bool sorting_ = false;
  ExternalSorter<LinkHalf> starts_;
  ExternalSorter<LinkHalf> ends_;
  std::uint64_t others_ = 0;
};

}  // namespace rankscope
