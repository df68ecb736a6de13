#include "tests/serving/local_server.h"

#include <thread>

#include "proto/rankscope.pb.h"
#include "server/base/pack.h"
#include "server/engine/engine.h"
#include "server/import/source.h"
#include "tests/serving/thread_cluster.h"
#include "tests/support/reply_queue.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

class ScriptReader final : public Reader {
 public:
  explicit ScriptReader(const ServerSetup& setup) : setup_(setup) {}

  std::string format() const override { return "script"; }
  std::vector<std::string> source_files() const override { return {}; }
  std::vector<std::uint64_t> part_sizes() override { return std::vector<std::uint64_t>(setup_.parts, 1); }
  void read(std::size_t part, TraceSink& sink) const override { setup_.script(part, sink); }

 private:
  const ServerSetup& setup_;
};

// All ranks are in this process, so the argument can be an address.
const Derivation kScript("script", [](std::string_view argument, RankCache& /*cache*/) {
  return std::make_unique<ScriptReader>(*static_cast<const ServerSetup*>(unpack<const void*>(argument)));
});

Value value_at(const pb::Column& column, int place) {
  if (column.kind() == pb::Column::TEXT) return {column.texts(static_cast<int>(column.integers(place)))};
  if (column.kind() == pb::Column::REAL || column.kind() == pb::Column::SHARE) {
    return {.text = fmt::format("{}", column.reals(place)), .real = column.reals(place)};
  }
  return {.text = std::to_string(column.integers(place)), .integer = column.integers(place)};
}

void add_records(const pb::Table& table, Records& records) {
  const std::size_t first = records.size();
  records.resize(first + table.rows());
  for (const pb::Column& column : table.columns()) {
    for (int row = 0, place = 0; row < static_cast<int>(table.rows()); ++row) {
      Value& value = records[first + row][column.name()];
      if (!column.list()) value = value_at(column, row);
      for (std::uint32_t i = 0; column.list() && i < column.lengths(row); ++i) {
        value.list.push_back(value_at(column, place++));
        value.text += (i == 0 ? "" : ";") + value.list.back().text;
      }
    }
    for (const std::uint32_t row : column.nulls()) records[first + row][column.name()] = {"null", true};
  }
}

}  // namespace

std::vector<std::string> lines_of(const Records& records, const std::vector<std::string>& columns) {
  std::vector<std::string> lines;
  for (const Record& record : records) {
    std::string& line = lines.emplace_back();
    for (const std::string& column : columns)
      line += (&column == columns.data() ? "" : " ") + record.at(column).text;
  }
  return lines;
}

struct LocalServer::Parts {
  ServerSetup setup;
  ScratchFolder cache;
  std::vector<std::unique_ptr<Cluster>> cluster;
  std::vector<std::unique_ptr<Engine>> engines;
  std::vector<std::jthread> threads;
  std::shared_ptr<ReplyQueue> channel = std::make_shared<ReplyQueue>();
  std::unique_ptr<Session> session;

  ~Parts() { engines.front()->stop(); }
};

LocalServer::LocalServer(std::vector<std::string> paths, ServerSetup setup)
    : parts_(std::make_unique<Parts>()) {
  parts_->cluster = make_thread_cluster(setup.ranks);
  for (const auto& rank : parts_->cluster) {
    parts_->engines.push_back(std::make_unique<Engine>(*rank, setup.threads));
    parts_->threads.emplace_back(&Engine::run, parts_->engines.back().get());
  }
  if (setup.options.cache_dir.empty()) setup.options.cache_dir = parts_->cache.path();
  setup.options.fan_in = 2;  // So that a few ranks do what many would.
  parts_->setup = std::move(setup);
  OpenRequest request{std::move(paths), parts_->setup.baseline, parts_->setup.options};
  if (parts_->setup.script) {
    request.derivation = kScript.name;
    request.derivation_argument = pack<const void*>(&parts_->setup);
  }
  parts_->engines.front()->open(std::move(request));
  parts_->session = parts_->engines.front()->service().open_session(parts_->channel, false);
}

LocalServer::~LocalServer() = default;

std::vector<pb::Reply> LocalServer::ask(pb::Request request) {
  request.set_id(1);
  parts_->session->handle(request.SerializeAsString());
  std::vector<pb::Reply> replies;
  for (bool last = false; !last;) {
    pb::Reply reply = parts_->channel->take();
    last = reply.last();
    if (reply.has_failure())
      throw Error(static_cast<ErrorCode>(reply.failure().code()), reply.failure().message());
    if (reply.body_case() != pb::Reply::BODY_NOT_SET && !reply.has_progress())
      replies.push_back(std::move(reply));
  }
  return replies;
}

std::map<std::string, Records> LocalServer::tables(const pb::Request& request) {
  std::map<std::string, Records> found;
  for (const pb::Reply& reply : ask(request)) {
    if (reply.has_table()) add_records(reply.table(), found[reply.table().name()]);
  }
  return found;
}

}  // namespace rankscope::testing
