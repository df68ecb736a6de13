#include "server/formats/otf2/requests.h"

namespace rankscope::otf2 {

void Requests::start(std::uint64_t id, const Request& request) {
  if (const Request* earlier = rehearsing_ ? open_.find(id) : nullptr) leave_to_others(id, *earlier);
  open_.set(id, request);
}

std::optional<Request> Requests::finish(std::uint64_t id, Time time) {
  std::optional<Request> own;
  if (const Request* open = open_.find(id)) {
    own = *open;
    open_.erase(id);
  }
  if (rehearsing_ || left_open_.empty()) return own;
  auto other = left_open_.upper_bound({id, time});
  if (other == left_open_.begin() || (--other)->first.first != id) return own;
  if (own && own->posting.time >= other->second.posting.time) return own;
  return left_open_.extract(other).mapped();
}

void Requests::end_location() {
  if (rehearsing_)
    open_.for_each([&](std::uint64_t id, const Request& request) { leave_to_others(id, request); });
  open_ = {};
}

void Requests::leave_to_others(std::uint64_t id, const Request& request) {
  left_open_[{id, request.posting.time}] = request;
}

}  // namespace rankscope::otf2
