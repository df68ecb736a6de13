#include "client/relay/multiplexer.h"

#include <algorithm>
#include <future>

#include "common/compression.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kBytesBetweenChecks = 4 << 20;

/// Of a field that comes twice the last value holds, so nothing has to be parsed.
std::string readdressed(std::string reply, std::uint64_t id, bool last) {
  pb::Reply address;
  address.set_id(id);
  address.set_last(last);
  address.AppendToString(&reply);
  return reply;
}

}  // namespace

class Multiplexer::Downstream : public Session {
 public:
  Downstream(Multiplexer& owner, Client client)
      : owner_(owner), client_(std::make_shared<Client>(std::move(client))) {}
  ~Downstream() override { owner_.abandon_requests(*client_); }

  void handle(std::string_view request) override { owner_.forward_request(client_, request); }

 private:
  Multiplexer& owner_;
  std::shared_ptr<Client> client_;
};

std::unique_ptr<Session> Multiplexer::open_session(std::shared_ptr<ReplyChannel> channel, bool compression) {
  return std::make_unique<Downstream>(*this, Client{std::move(channel), compression});
}

void Multiplexer::run() {
  while (true) {
    {
      const std::lock_guard lock(mutex_);
      if (stopped_) return;
      bell_.reset();
      for (const std::string& request : std::exchange(outgoing_, {})) upstream_.send(request);
    }
    if (const auto reply = upstream_.receive({}, bell_.descriptor())) forward_reply(*reply);
  }
}

void Multiplexer::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  bell_.ring();
}

void Multiplexer::forward_request(const std::shared_ptr<Client>& client, std::string_view bytes) {
  pb::Request request;
  const bool parsed = request.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  const std::uint64_t id = request.has_cancel() ? request.cancel().request() : request.id();
  const std::lock_guard lock(mutex_);
  const auto running = std::ranges::find_if(
      routes_, [&](const auto& entry) { return entry.second.client == client && entry.second.id == id; });
  if (request.has_cancel()) {
    if (running != routes_.end()) queue_cancel(running->first);
    return;
  }
  // Upstream, these faults would end the connection for everybody.
  constexpr std::size_t kRoomForLongerId = 16;
  if (!parsed || id == 0 || running != routes_.end() || bytes.size() > kMaxRequestBytes - kRoomForLongerId) {
    client->channel->send(failure_reply(
        id, {ErrorCode::bad_request, "the request is malformed or too large, or its id is in use"}));
    return;
  }
  routes_[++last_id_] = {client, id};
  request.set_id(last_id_);
  outgoing_.push_back(request.SerializeAsString());
  bell_.ring();
}

void Multiplexer::forward_reply(std::string_view reply) {
  const Envelope envelope = open_envelope(reply);
  if (envelope.id == 0) throw_if_failure(envelope);
  Route route;
  {
    const std::lock_guard lock(mutex_);
    const auto found = routes_.find(envelope.id);
    if (found == routes_.end()) return;
    route = found->second;
    if (envelope.last) routes_.erase(found);
  }
  Client& client = *route.client;
  const bool inflates = envelope.body_field == pb::Reply::kCompressedFieldNumber && !client.compression;
  std::string passed = inflates ? decompress(envelope.body, kMaxReplyBytes) : std::string(reply);
  client.unchecked += passed.size();
  client.channel->send(readdressed(std::move(passed), route.id, envelope.last));
  if (client.unchecked >= kBytesBetweenChecks) pace(client);
}

std::vector<std::uint64_t> Multiplexer::abandon_requests(const Client& client) {
  const std::lock_guard lock(mutex_);
  std::vector<std::uint64_t> ids;
  std::erase_if(routes_, [&](const auto& entry) {
    if (entry.second.client.get() != &client) return false;
    queue_cancel(entry.first);
    ids.push_back(entry.second.id);
    return true;
  });
  return ids;
}

void Multiplexer::queue_cancel(std::uint64_t upstream_id) {
  pb::Request request;
  request.set_id(++last_id_);
  request.mutable_cancel()->set_request(upstream_id);
  outgoing_.push_back(request.SerializeAsString());
  bell_.ring();
}

void Multiplexer::pace(Client& client) {
  client.unread += std::exchange(client.unchecked, 0);
  std::atomic<bool> given_up = false;
  auto room = std::async(std::launch::async, [&] { client.channel->wait_for_room(given_up); });
  while (!given_up && room.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    given_up = was_interrupted() || is_needed_by_others(client);
  }
  room.get();
  if (!given_up) client.unread = 0;
  if (client.unread <= most_unread_) return;
  for (const std::uint64_t id : abandon_requests(client)) {
    client.channel->send(failure_reply(
        id, {ErrorCode::limit,
             "the answer was read too slowly for a shared connection; write it to a file first"}));
  }
}

bool Multiplexer::is_needed_by_others(const Client& client) {
  const std::lock_guard lock(mutex_);
  return stopped_ || !outgoing_.empty() || std::ranges::any_of(routes_, [&](const auto& entry) {
           return entry.second.client.get() != &client;
         });
}

}  // namespace rankscope::client
