#include "server/engine/query_service.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <map>

#include "common/framing.h"
#include "proto/rankscope.pb.h"
#include "server/base/local_executor.h"
#include "server/engine/handlers.h"

namespace rankscope {
namespace {

constexpr std::size_t kMostQueriesPerClient = 256;
/// An answer with more replies than this is a long listing, which gives way to pictures.
constexpr std::uint64_t kRepliesOfLongListing = 8;
constexpr int kListingNiceness = 15;

using Purpose = ServedTraces::Purpose;

class RunningQuery final : public Query {
 public:
  RunningQuery(Task& task, ServedTraces& traces, ReplyChannel& channel, ReplyFormat format)
      : task_(task), traces_(traces), channel_(channel), format_(format) {}
  ~RunningQuery() override {
    // The replies that a vanished client left unread lie between blocks that are still in use.
    if (task_.cancelled() && replies_sent_ >= kRepliesOfLongListing) malloc_trim(0);
  }

  void answer(const pb::Request& request) {
    purpose_ = request.baseline() ? Purpose::baseline : Purpose::main;
    while (true) {
      served_ = trace_for(request);
      if (served_->preview_rank) preview_executor_.emplace(task_, *served_->preview_rank);
      baseline_.reset();
      replies_made_ = 0;
      try {
        channel_.wait_for_room(task_.cancelled());
        check_sources();
        answer_request(*this, request);
        return check_sources();
      } catch (const Error& error) {
        if (error.code() == ErrorCode::corrupt) check_sources();
        if (error.code() != ErrorCode::corrupt || !traces_.rebuild(trace_named_by(error))) throw;
      }
    }
  }

  const ServedTrace& served() const override { return *served_; }
  const ServedTrace* baseline() override {
    if (!baseline_ && has_baseline()) {
      baseline_ = traces_.wait(task_, Purpose::baseline);
      baseline_->trace->check_sources();
    }
    return baseline_.get();
  }
  bool has_baseline() const override { return traces_.has_baseline(); }
  std::vector<std::string> reading_options() const override { return traces_.reading_options(); }
  ImportOptions import_options() const override { return traces_.import_options(); }
  std::string named_store() const override { return traces_.named_store(purpose_); }
  Executor& executor() override {
    return preview_executor_ ? static_cast<Executor&>(*preview_executor_) : task_;
  }
  ReplyFormat format() const override { return format_; }

  void reply(pb::Reply& reply) override {
    if (replies_made_++ < replies_sent_) return;
    send(format_.serialize(reply));
    if (++replies_sent_ == kRepliesOfLongListing) setpriority(PRIO_PROCESS, gettid(), kListingNiceness);
  }
  void reply_rows(std::string reply, std::span<const std::uint32_t> rows) override {
    send(std::move(reply));
    for (const std::uint32_t row : rows) {
      if (rows_sent_.size() <= row) rows_sent_.resize(2 * std::size_t{row} + 1);
      rows_sent_[row] = true;
    }
  }
  bool has_row(std::uint32_t row) const override { return row < rows_sent_.size() && rows_sent_[row]; }

 private:
  std::shared_ptr<const ServedTrace> trace_for(const pb::Request& request) {
    const bool may_be_early = allows_provisional(request);
    if (request.preview() && may_be_early && purpose_ == Purpose::main) {
      if (!request.has_info()) return traces_.preview();
      if (auto preview = traces_.offer_preview(task_)) return preview;
    }
    return traces_.wait(task_, purpose_, may_be_early);
  }

  /// Before an answer, and again before it counts as whole.
  void check_sources() const {
    served_->trace->check_sources();
    if (baseline_) baseline_->trace->check_sources();
  }

  const ServedTrace& trace_named_by(const Error& damage) const {
    const std::string_view message = damage.what();
    return baseline_ && message.starts_with(baseline_->trace->store().folder + '/') ? *baseline_ : *served_;
  }

  void send(std::string reply) {
    MappedFile::check_none_was_cut();
    channel_.wait_for_room(task_.cancelled());
    task_.check();
    channel_.send(std::move(reply));
  }

  Task& task_;
  ServedTraces& traces_;
  ReplyChannel& channel_;
  ReplyFormat format_;
  Purpose purpose_ = Purpose::main;
  std::shared_ptr<const ServedTrace> served_;
  std::shared_ptr<const ServedTrace> baseline_;
  std::optional<LocalExecutor> preview_executor_;
  std::uint64_t replies_made_ = 0;
  std::uint64_t replies_sent_ = 0;
  std::vector<bool> rows_sent_;
};

/// What a session shares with its tasks, which may outlive it.
struct Client {
  std::shared_ptr<ReplyChannel> channel;
  bool compression;
  std::mutex mutex;
  std::map<std::uint64_t, std::shared_ptr<Task>> running;

  void send_progress(std::uint64_t id, std::string_view stage, double fraction) const {
    pb::Reply reply;
    reply.mutable_progress()->set_stage(std::string(stage));
    reply.mutable_progress()->set_fraction(fraction);
    channel->send(ReplyFormat{id}.serialize(reply));
  }

  void answer(Task& task, ServedTraces& traces, const pb::Request& request) {
    std::string last;
    try {
      RunningQuery(task, traces, *channel, {request.id(), compression}).answer(request);
      pb::Reply reply;
      reply.set_last(true);
      last = ReplyFormat{request.id()}.serialize(reply);
    } catch (...) {
      last = failure_reply(request.id(), current_error());
    }
    {
      const std::lock_guard lock(mutex);
      running.erase(request.id());  // First, since the client may use the id again at once.
    }
    channel->send(std::move(last));
  }
};

class QuerySession final : public Session {
 public:
  QuerySession(Tasks& tasks, ServedTraces& traces, std::shared_ptr<ReplyChannel> channel, bool compression)
      : tasks_(tasks), traces_(traces), client_(std::make_shared<Client>()) {
    client_->channel = std::move(channel);
    client_->compression = compression;
  }
  ~QuerySession() override {
    const std::lock_guard lock(client_->mutex);
    for (const auto& [id, task] : client_->running) task->cancel();
  }

  void handle(std::string_view bytes) override {
    auto request = std::make_shared<pb::Request>();
    try {
      if (!request->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
        fail(ErrorCode::bad_request, "the request is malformed");
      if (request->has_cancel()) return cancel(request->cancel().request());
      start(request);
    } catch (...) {
      client_->channel->send(failure_reply(request->id(), current_error()));
    }
  }

 private:
  void cancel(std::uint64_t id) {
    const std::lock_guard lock(client_->mutex);
    if (const auto found = client_->running.find(id); found != client_->running.end())
      found->second->cancel();
  }

  void start(const std::shared_ptr<const pb::Request>& request) {
    const std::uint64_t id = request->id();
    const std::lock_guard lock(client_->mutex);
    if (id == 0 || client_->running.contains(id))
      fail(ErrorCode::bad_request, "the request's id {} is 0 or still in use", id);
    if (client_->running.size() >= kMostQueriesPerClient) {
      fail(ErrorCode::limit, "this connection has {} queries running already; wait for their answers",
           kMostQueriesPerClient);
    }
    auto task = tasks_.start(
        [client = client_, id](std::string_view stage, double fraction) {
          client->send_progress(id, stage, fraction);
        },
        [client = client_, &traces = traces_, request](Task& own) { client->answer(own, traces, *request); });
    client_->running.emplace(id, std::move(task));
  }

  Tasks& tasks_;
  ServedTraces& traces_;
  std::shared_ptr<Client> client_;
};

class QueryService final : public Service {
 public:
  QueryService(Tasks& tasks, ServedTraces& traces) : tasks_(tasks), traces_(traces) {}

  std::unique_ptr<Session> open_session(std::shared_ptr<ReplyChannel> channel, bool compression) override {
    return std::make_unique<QuerySession>(tasks_, traces_, std::move(channel), compression);
  }
  std::vector<std::string> features() const override { return request_names(); }

 private:
  Tasks& tasks_;
  ServedTraces& traces_;
};

}  // namespace

std::unique_ptr<Service> make_query_service(Tasks& tasks, ServedTraces& traces) {
  return std::make_unique<QueryService>(tasks, traces);
}

}  // namespace rankscope
