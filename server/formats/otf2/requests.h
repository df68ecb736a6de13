#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "server/formats/input/id_map.h"
#include "server/model/sink.h"

namespace rankscope::otf2 {

/// A non-blocking operation that has begun.
struct Request {
  Posting posting;
  // Of a send: enough to find its channel again.
  bool is_send = false;
  std::uint32_t receiver = 0;
  std::uint32_t communicator = 0;
  std::uint32_t tag = 0;
};

/// The open requests of one process. An id means the latest start with that id.
///
/// Locations are read one after another, yet one thread may finish what another began. So a process in which
/// several threads use requests is first rehearsed, to learn the starts that their own thread leaves open.
class Requests {
 public:
  void start(std::uint64_t id, const Request& request);
  /// Forgets the request, and returns it if its start is known, else null. It holds until the next call.
  const Request* finish(std::uint64_t id, Time time);
  void end_location();

  void set_rehearsing(bool rehearsing) { rehearsing_ = rehearsing; }

 private:
  void leave_to_others(std::uint64_t id, const Request& request);

  bool rehearsing_ = false;
  IdMap<Request> open_;
  Request finished_;
  std::map<std::pair<std::uint64_t, Time>, Request> left_open_;  // By id and start.
};

}  // namespace rankscope::otf2
