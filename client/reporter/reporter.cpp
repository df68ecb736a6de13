#include "client/reporter/reporter.h"

#include <algorithm>
#include <map>

#include "client/lib/child.h"
#include "client/lib/scope_words.h"
#include "client/lib/stream.h"
#include "common/framing.h"
#include "common/system.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {
namespace {

using namespace std::chrono_literals;

/// Each is a process, which may hold large pictures.
constexpr std::size_t kMostReportsAtOnce = 4;

std::string report_program() {
  try {
    return find_own_program("rankscope");
  } catch (const Error&) {
    fail(ErrorCode::not_found,
         "a report is written by the program rankscope, which is not beside the server or on its PATH; run "
         "`rankscope report` elsewhere");
  }
}

std::string run_report(const pb::ReportRequest& request, const Endpoint& endpoint,
                       const std::atomic<bool>& cancelled) {
  const TemporaryFolder folder;
  const ConnectionFile file(ConnectionFile::destination(folder.path() / "connection.json"), endpoint);
  Program program{{report_program(), "report", "@" + file.path().string(), "--as=html", "--output=-"}};
  for (const Words& scope : {words_of(request.window()), words_of(request.selection())})
    program.words.insert(program.words.end(), scope.begin(), scope.end());
  if (std::ranges::any_of(program.words,
                          [](const std::string& word) { return word.find('\0') != word.npos; }))
    fail(ErrorCode::bad_request, "a pattern for a report cannot hold a zero byte; leave it out");

  Child child(std::move(program));
  Stream stream(child.output(), child.input());
  std::string report;
  std::string buffer(64 << 10, '\0');
  while (const auto count = stream.read(buffer)) {
    report.append(buffer.data(), *count);
    if (cancelled) {
      child.end(0s);
      fail(ErrorCode::cancelled, "the report was cancelled");
    }
    pollfd output{child.output(), POLLIN, 0};
    poll(&output, 1, 50);
  }
  if (child.end(5s) != 0) throw child.failure();
  return report;
}

std::string report_reply(const pb::Request& request, const Endpoint& endpoint,
                         const std::atomic<bool>& cancelled) {
  try {
    pb::Reply reply;
    reply.set_id(request.id());
    reply.set_last(true);
    reply.mutable_file()->set_data(run_report(request.report(), endpoint, cancelled));
    return reply.SerializeAsString();
  } catch (...) {
    return failure_reply(request.id(), current_error());
  }
}

}  // namespace

class Reporter::ReportingSession : public Session {
 public:
  ReportingSession(Reporter& owner, std::shared_ptr<ReplyChannel> channel, std::unique_ptr<Session> inner)
      : owner_(owner), channel_(std::move(channel)), inner_(std::move(inner)) {}
  ~ReportingSession() override {
    for (const auto& report : reports_) cancel(report.second);
  }

  void handle(std::string_view bytes) override {
    pb::Request request;
    const bool parsed = request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    std::erase_if(reports_, [](const auto& report) { return report.second.expired(); });
    if (request.has_cancel()) {
      const auto [first, last] = reports_.equal_range(request.cancel().request());
      std::for_each(first, last, [](const auto& report) { cancel(report.second); });
    }
    if (!parsed || !request.has_report() || request.id() == 0) return inner_->handle(bytes);
    try {
      if (request.baseline())
        fail(ErrorCode::bad_request, "a report is of the served trace, not its baseline");
      const auto cancelled = std::make_shared<std::atomic<bool>>(false);
      owner_.start(request, channel_, cancelled);
      reports_.emplace(request.id(), cancelled);
    } catch (...) {
      channel_->send(failure_reply(request.id(), current_error()));
    }
  }

 private:
  static void cancel(const Flag::weak_type& report) {
    if (const Flag cancelled = report.lock()) *cancelled = true;
  }

  Reporter& owner_;
  std::shared_ptr<ReplyChannel> channel_;
  std::unique_ptr<Session> inner_;
  std::multimap<std::uint64_t, Flag::weak_type> reports_;  // By request.
};

std::unique_ptr<Session> Reporter::open_session(std::shared_ptr<ReplyChannel> channel, bool compression) {
  auto inner = service_.open_session(channel, compression);
  if (!own_port_) return inner;
  return std::make_unique<ReportingSession>(*this, std::move(channel), std::move(inner));
}

std::vector<std::string> Reporter::features() const {
  std::vector<std::string> names = service_.features();
  if (own_port_ && std::ranges::count(names, "report") == 0) names.emplace_back("report");
  return names;
}

void Reporter::start(const pb::Request& request, std::shared_ptr<ReplyChannel> channel, Flag cancelled) {
  const std::lock_guard lock(mutex_);
  running_.remove_if([](const auto& report) { return report.wait_for(0s) == std::future_status::ready; });
  if (running_.size() >= kMostReportsAtOnce)
    fail(ErrorCode::limit, "{} reports are being written already; wait for them", kMostReportsAtOnce);
  running_.push_back(std::async(std::launch::async, [request, endpoint = own_port_.value(),
                                                     to = std::move(channel), flag = std::move(cancelled)] {
    to->wait_for_room(*flag);
    to->send(report_reply(request, endpoint, *flag));
  }));
}

void Reporter::finish() {
  const std::lock_guard lock(mutex_);
  running_.clear();
}

}  // namespace rankscope::client
