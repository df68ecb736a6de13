#pragma once

#include "server/import/open_links.h"
#include "server/import/shard_spill.h"

namespace rankscope {

/// Joins the n-th start of each key and part with its n-th end. It keeps its memory from shard to shard.
class LinkMatcher {
 public:
  explicit LinkMatcher(const SortSpace& space) : starts_(space.share(2)), ends_(space.share(2)) {}

  void match(ShardWork& shard, const std::function<void(const Message&)>& on_arrow);

 private:
  struct End {
    LinkKey key;
    std::uint64_t serial;
    MessageEnd end;
    std::uint64_t bytes;
    std::int64_t tag;
    std::uint32_t part;
    StringId label;
    ArrowKind kind;
    bool has_bytes;

    std::int64_t sort_key() const { return hash_of({key.high + part, key.low}); }
    auto link() const { return std::tuple(sort_key(), key, part); }
    /// The steps of a flow share one key and come in any order, so only their times can pair them.
    auto place() const { return std::tuple(link(), kind == ArrowKind::flow ? end.time : 0, serial); }
    bool operator<(const End& other) const { return place() < other.place(); }
  };

  ExternalSorter<End> starts_;
  ExternalSorter<End> ends_;
};

}  // namespace rankscope
