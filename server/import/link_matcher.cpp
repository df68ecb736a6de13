#include "server/import/link_matcher.h"

namespace rankscope {

void LinkMatcher::match(ShardWork& shard, const std::function<void(const Message&)>& on_arrow) {
  shard.for_each<LinkHalf>([&](const LinkHalf& link, std::uint32_t part) {
    const Half& half = link.half;
    (half.side == Half::Side::link_start ? starts_ : ends_)
        .add({half.key, half.posting.serial, half.end, half.bytes, half.tag, part, half.label, half.kind,
              half.has_bytes});
  });
  const End* start = starts_.next();
  const End* end = ends_.next();
  while (start != nullptr || end != nullptr) {
    const auto order = start == nullptr ? std::strong_ordering::greater
                       : end == nullptr ? std::strong_ordering::less
                                        : start->link() <=> end->link();
    if (std::is_eq(order)) {
      on_arrow(arrow_of(*start, *end));
    } else {
      const End& lone = std::is_lt(order) ? *start : *end;
      (lone.kind == ArrowKind::flow ? shard.outcome.half_flows : shard.outcome.half_links)
          .add({1, lone.end.time});
    }
    if (std::is_lteq(order)) start = starts_.next();
    if (std::is_gteq(order)) end = ends_.next();
  }
  starts_.clear();
  ends_.clear();
}

}  // namespace rankscope
