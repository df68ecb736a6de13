#include "server/formats/otf2/requests.h"

namespace rankscope::otf2 {

void Requests::start(std::uint64_t id, const Request& request) {
  const auto [place, is_new] = open_.try_emplace(id, request);
  if (!is_new) leave_to_others(id, std::exchange(place->second, request));
}

std::optional<Request> Requests::finish(std::uint64_t id, Time time) {
  std::optional<Request> own;
  if (const auto place = open_.find(id); place != open_.end()) {
    own = place->second;
    open_.erase(place);
  }
  if (rehearsing_) return own;
  auto other = left_open_.upper_bound({id, time});
  if (other == left_open_.begin() || (--other)->first.first != id) return own;
  if (own && own->posting.time >= other->second.posting.time) return own;
  return left_open_.extract(other).mapped();
}

void Requests::end_location() {
  for (const auto& [id, request] : open_) leave_to_others(id, request);
  open_.clear();
}

void Requests::leave_to_others(std::uint64_t id, const Request& request) {
  if (rehearsing_) left_open_[{id, request.posting.time}] = request;
}

}  // namespace rankscope::otf2
