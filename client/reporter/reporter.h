#pragma once

#include <future>
#include <list>
#include <mutex>
#include <optional>

#include "common/connection_file.h"
#include "common/service.h"

namespace rankscope::pb {
class Request;
}

namespace rankscope::client {

/// Adds the ReportRequest to a service, for whoever serves the viewer. It runs `rankscope report` as a client
/// of the service's own port. So the viewer saves the very file that the command writes, and a server needs
/// neither cairo nor fonts, which compute nodes often lack, until a report is asked for.
class Reporter : public Service {
 public:
  /// `service` must outlive this.
  explicit Reporter(Service& service) : service_(service) {}

  /// Call it before the first client can come. Without it, requests for reports go to the service.
  void offer_reports(const Endpoint& own_port) { own_port_ = own_port; }
  /// Waits for the programs to end, which they do soon after their sessions.
  void finish();

  std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel, bool compression) override;
  std::vector<std::string> features() const override;

 private:
  class ReportingSession;
  using Flag = std::shared_ptr<std::atomic<bool>>;

  void start(const pb::Request& request, std::shared_ptr<ReplyChannel> channel, Flag cancelled);

  Service& service_;
  std::optional<Endpoint> own_port_;
  std::mutex mutex_;
  std::list<std::future<void>> running_;
};

}  // namespace rankscope::client
