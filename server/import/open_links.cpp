#include "server/import/open_links.h"

namespace rankscope {

[[gnu::flatten, gnu::noinline]] void spill_link(const Half& half, SpillWriter& spill) {
  spill.add(pair_key(half.key.high, half.key.low), LinkHalf{half});
}

std::uint32_t OpenLinks::announce(const Half& half, SpillWriter& spill) {
  if (has_given_up_) return kNone;
  for (std::uint32_t* place = &bucket_of(half.key); *place != kNone; place = &links_[*place].next) {
    const Link& link = links_[*place];
    if (link.key != half.key) continue;
    if (link.announced != half.side) return std::exchange(*place, link.next);
    give_up(spill);
    return kNone;
  }
  if (free_tickets_.empty()) add_ticket();
  const std::uint32_t ticket = free_tickets_.back();
  free_tickets_.pop_back();
  links_[ticket].key = half.key;
  links_[ticket].announced = half.side;
  put_in_bucket(ticket);
  if (links_.size() > most_open_) give_up(spill);
  return ticket;
}

[[gnu::noinline]] void OpenLinks::add_ticket() {
  free_tickets_.push_back(static_cast<std::uint32_t>(links_.size()));
  links_.emplace_back();
  constexpr std::size_t kBucketsPerLink = 4;
  if (buckets_.size() >= kBucketsPerLink * links_.size()) return;
  const std::vector<std::uint32_t> tickets = take_half_announced();
  buckets_.resize(2 * buckets_.size(), kNone);
  for (const std::uint32_t ticket : tickets) put_in_bucket(ticket);
}

void OpenLinks::put_in_bucket(std::uint32_t ticket) {
  links_[ticket].next = std::exchange(bucket_of(links_[ticket].key), ticket);
}

std::vector<std::uint32_t> OpenLinks::take_half_announced() {
  std::vector<std::uint32_t> tickets;
  for (std::uint32_t& first : buckets_) {
    for (; first != kNone; first = links_[first].next) tickets.push_back(first);
  }
  return tickets;
}

OpenLinks::Outcome OpenLinks::add(const Half& half) {
  const std::uint32_t ticket = half.ticket;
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

[[gnu::noinline]] void OpenLinks::give_up(SpillWriter& spill) {
  has_given_up_ = true;
  for (const std::uint32_t ticket : take_half_announced()) {
    links_[ticket].is_given_up = true;
    if (links_[ticket].has_first) spill_link(links_[ticket].first, spill);
  }
}

void OpenLinks::end_part(SpillWriter& spill) {
  give_up(spill);
  has_given_up_ = false;
  buckets_ = {kNone};
  links_.clear();
  free_tickets_.clear();
}

}  // namespace rankscope
