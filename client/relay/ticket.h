#pragma once

#include <string>
#include <thread>

#include "client/lib/posix.h"

namespace rankscope::client {

/// A web address on loopback that leads on to a secret one: once, and on Linux only for this user. It keeps a
/// token off command lines. A private file would too, but sandboxed browsers cannot read one.
class Ticket {
 public:
  /// Throws unless `target` is a web address.
  explicit Ticket(std::string target);
  ~Ticket();
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

  const std::string& url() const { return url_; }

 private:
  void await_browser();
  /// Returns whether the connection showed the ticket.
  bool answer(int connection) const;

  std::string target_;
  std::string path_;
  std::string url_;
  Descriptor listener_;
  Bell ended_;
  std::thread thread_;
};

}  // namespace rankscope::client
