#include "server/import/open_links.h"

namespace rankscope {

void spill_link(const Half& half, SpillWriter& spill) {
  spill.add(pair_key(half.key.high, half.key.low), LinkHalf{half});
}

std::uint32_t OpenLinks::announce(const Half& half, SpillWriter& spill) {
  if (has_given_up_) return kNone;
  const auto [found, is_new] = half_announced_.try_emplace(half.key);
  if (!is_new) {
    const std::uint32_t ticket = found->second;
    if (links_[ticket].announced == half.side) {
      give_up(spill);
      return kNone;
    }
    half_announced_.erase(found);
    return ticket;
  }
  if (free_tickets_.empty()) {
    free_tickets_.push_back(static_cast<std::uint32_t>(links_.size()));
    links_.emplace_back();
  }
  const std::uint32_t ticket = found->second = free_tickets_.back();
  free_tickets_.pop_back();
  links_[ticket].announced = half.side;
  if (links_.size() > most_open_) give_up(spill);
  return ticket;
}

OpenLinks::Outcome OpenLinks::add(const Half& half, std::uint32_t ticket) {
  if (ticket == kNone || links_[ticket].is_given_up) return {.must_spill = true};
  Link& link = links_[ticket];
  link.has_first = !link.has_first;
  if (link.has_first) {
    link.first = half;
    return {};
  }
  free_tickets_.push_back(ticket);
  return {.partner = &link.first};
}

void OpenLinks::give_up(SpillWriter& spill) {
  has_given_up_ = true;
  for (const auto& [key, ticket] : half_announced_) {
    links_[ticket].is_given_up = true;
    if (links_[ticket].has_first) spill_link(links_[ticket].first, spill);
  }
  half_announced_.clear();
}

void OpenLinks::end_part(SpillWriter& spill) {
  give_up(spill);
  has_given_up_ = false;
  links_.clear();
  free_tickets_.clear();
}

}  // namespace rankscope
