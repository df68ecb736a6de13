#include "server/sql/parts.h"

#include <sqlite3.h>

#include <algorithm>

#include "common/text.h"
#include "proto/queries.pb.h"
#include "server/base/pack.h"
#include "server/query/table_writer.h"

namespace rankscope::sql {
namespace {

constexpr std::size_t kPieceBytes = 256 << 10;
const std::string kPartsName = "parts";

struct PartsArgument {
  StoreRef store;
  std::string request;  ///< In the protocol's bytes.
  Allowance allowance;

  auto fields() { return std::tie(store, request, allowance); }
};

/// Some rows of one process. Its pieces arrive in their order.
struct Piece {
  std::uint32_t place = 0;  ///< Of the process among the job's items.
  std::string values;

  auto fields() { return std::tie(place, values); }
};

void put_value(std::string& out, const Value& value) {
  packing::put(out, static_cast<std::uint8_t>(value.index()));
  if (const auto* integer = std::get_if<std::int64_t>(&value)) packing::put(out, *integer);
  if (const auto* real = std::get_if<double>(&value)) packing::put(out, *real);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    packing::put(out, static_cast<std::uint32_t>(text->size()));
    out += *text;
  }
}

template <class T>
T take_packed(std::string_view& in) {
  T value{};
  packing::get(in, value);
  return value;
}

Value take_value(std::string_view& in) {
  const std::size_t type = take_packed<std::uint8_t>(in);
  if (type == Value().index()) return {};
  if (type == Value(std::int64_t{}).index()) return take_packed<std::int64_t>(in);
  if (type == Value(double{}).index()) return take_packed<double>(in);
  const std::string_view text = in.substr(sizeof(std::uint32_t), unpack<std::uint32_t>(in));
  in.remove_prefix(sizeof(std::uint32_t) + text.size());
  return text;
}

/// Unless the statement has a column of that name, `parts` begins with `process`.
bool lacks_process(const Prepared& prepared) {
  return std::ranges::none_of(prepared.columns, [](const std::string& name) {
    return sqlite3_stricmp(name.c_str(), "process") == 0;
  });
}

/// Says which of the two statements failed.
template <class Action>
auto in_each_process(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_request) throw;
    fail(error.code(), "--each-process: {}", error.what());
  }
}

class PartsWork final : public RankWork {
 public:
  PartsWork(std::string_view bytes, Rank& rank)
      : argument_(unpack<PartsArgument>(bytes)),
        request_(parsed(argument_.request)),
        served_(Trace::shared(argument_.store, rank.cache)),
        whole_(served_, request_.window(), request_.selection()),
        threads_(rank.threads) {}

  void work(std::span<const Item> processes, Worker& worker) override {
    std::unique_ptr<Thread>& thread = threads_[worker.number()];
    if (!thread)
      thread = std::make_unique<Thread>(*served_.trace, argument_.allowance, request_.each_process());
    for (std::size_t done = 0; done < processes.size(); ++done) {
      const Watcher watcher{
          [&] { worker.check(); },
          [&](std::string_view /*stage*/, double fraction) {
            worker.progress((static_cast<double>(done) + fraction) / static_cast<double>(processes.size()));
          }};
      in_each_process([&] { run(*thread, processes[done], watcher, worker); });
    }
  }

 private:
  struct Thread {
    Thread(const Trace& trace, const Allowance& allowance, const std::string& statement)
        : connection(trace, allowance), prepared(connection.prepare(statement)) {}

    Connection connection;
    Prepared prepared;
  };

  static pb::SqlRequest parsed(const std::string& bytes) {
    pb::SqlRequest request;
    packing::require(request.ParseFromString(bytes));
    return request;
  }

  /// Whether the statement would see any row, apart from the functions, which every part has.
  static bool has_rows(Thread& thread, const Scope& scope, const Watcher& watcher) {
    bool found = false;
    for (const std::string& table : thread.prepared.tables) {
      if (found || table == "functions") continue;
      Prepared probe = thread.connection.prepare("SELECT 0 FROM " + table);
      thread.connection.run(probe, scope, watcher, [&](std::span<const Value>) { return !(found = true); });
    }
    return found;
  }

  void run(Thread& thread, Item process, const Watcher& watcher, Worker& worker) const {
    const Scope scope = whole_.of_process(process.id);
    if (process.id == kNone && !has_rows(thread, scope, watcher)) return;
    const bool adds_process = lacks_process(thread.prepared);
    Piece piece{process.place};
    thread.connection.run(thread.prepared, scope, watcher, [&](std::span<const Value> row) {
      if (adds_process) put_value(piece.values, nullable(id_or_null(process.id)));
      for (const Value& value : row) put_value(piece.values, value);
      if (piece.values.size() >= kPieceBytes) worker.send(pack(std::exchange(piece, {process.place})));
      return true;
    });
    if (!piece.values.empty()) worker.send(pack(piece));
  }

  PartsArgument argument_;
  pb::SqlRequest request_;
  ServedTrace served_;
  Scope whole_;
  std::vector<std::unique_ptr<Thread>> threads_;
};

const WorkKind kPartsWork = WorkKind::of<PartsWork>("each process");

/// Ranks do not wait for the front, so it must take their rows as fast as they come, which a table cannot.
std::vector<Piece> run_each_process(Query& query, const pb::SqlRequest& request, const Scope& scope,
                                    const Allowance& allowance) {
  Job job{.kind = kPartsWork,
          .argument = pack(PartsArgument{query.trace().store(), request.SerializeAsString(), allowance}),
          .items = scope.processes(),
          .stage = "running for each process"};
  job.items.push_back(kNone);
  for (const ProcessId process : job.items) {
    const Scope part = scope.of_process(process);
    std::uint64_t& steps = job.weights.emplace_back();
    for (const TrackId track : part.tracks()) steps += query.trace().layout(track).steps;
  }
  std::vector<Piece> pieces;
  std::uint64_t bytes = 0;
  query.executor().run(job, [&](const std::string& result) {
    bytes += pieces.emplace_back(unpack<Piece>(result)).values.size();
    if (bytes <= allowance.parts_bytes()) return;
    fail(ErrorCode::limit,
         "the rows of --each-process take more than {}; sum them up there with GROUP BY, or raise --memory",
         readable_bytes(allowance.parts_bytes()));
  });
  std::ranges::stable_sort(pieces, {}, &Piece::place);
  return pieces;
}

}  // namespace

void declare_parts(Connection& connection, const pb::SqlRequest& request) {
  NamedColumns parts{kPartsName};
  in_each_process([&] {
    const Prepared prepared = connection.prepare(request.each_process());
    if (prepared.tables.contains("collectives"))
      fail(ErrorCode::bad_request, "a collective belongs to no single process; read the table members");
    parts.columns = prepared.columns;
    if (lacks_process(prepared)) parts.columns.insert(parts.columns.begin(), "process");
  });
  connection.create_table(parts);
}

void gather_parts(Connection& connection, Query& query, const pb::SqlRequest& request, const Scope& scope,
                  const Allowance& allowance) {
  const std::vector<Piece> pieces = run_each_process(query, request, scope, allowance);
  std::size_t taken = 0;
  std::string_view values;
  connection.fill_table(kPartsName, [&](std::span<Value> row) {
    if (values.empty()) {
      if (taken == pieces.size()) return false;
      query.executor().progress("gathering", static_cast<double>(taken) / static_cast<double>(pieces.size()));
      values = pieces[taken++].values;
    }
    for (Value& value : row) value = take_value(values);
    return true;
  });
}

}  // namespace rankscope::sql
