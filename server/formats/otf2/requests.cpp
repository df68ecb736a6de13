#include "server/formats/otf2/requests.h"

namespace rankscope::otf2 {

void Requests::start(std::uint64_t id, const Request& request) {
  if (const Request* earlier = rehearsing_ ? open_.find(id) : nullptr) leave_to_others(id, *earlier);
  open_.set(id, request);
}

const Request* Requests::finish(std::uint64_t id, Time time) {
  const Request* own = nullptr;
  if (const Request* open = open_.find(id)) {
    own = &(finished_ = *open);
    open_.erase(id);
  }
  if (rehearsing_ || left_open_.empty()) return own;
  auto other = left_open_.upper_bound({id, time});
  if (other == left_open_.begin() || (--other)->first.first != id) return own;
  if (own && own->posting.time >= other->second.posting.time) return own;
  return &(finished_ = left_open_.extract(other).mapped());
}

void Requests::end_location() {
  if (rehearsing_)
    open_.for_each([&](std::uint64_t id, const Request& request) { leave_to_others(id, request); });
  open_ = {};
}

[[gnu::noinline]] void Requests::leave_to_others(std::uint64_t id, const Request& request) {
  left_open_[{id, request.posting.time}] = request;
}

}  // namespace rankscope::otf2
