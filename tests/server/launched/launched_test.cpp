// GPU time by launch, against a run that notes the stack of each launch as it is made up.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "common/error.h"
#include "common/intervals.h"
#include "proto/rankscope.pb.h"
#include "server/model/sink.h"
#include "tests/serving/trace_dump.h"

namespace rankscope::testing {
namespace {

struct HostCall {
  std::string name;
  int size = 0;  ///< Of its square matrices; 0 if it has no attributes.
  Interval time;
  std::uint32_t process = 0;
  bool on_main = true;

  std::string value() const { return size == 0 ? "null" : fmt::format("[[{0},{0}],[{0},{0}]]", size); }
};

struct Piece {
  std::vector<std::size_t> stack;  ///< Calls, the launch last.
  std::string kernel;
  Interval time;
  bool is_bare = false;  ///< Only a flow joins it to its launch.
};

/// Two threads a process launch onto one stream. There are launches of no length, graphs of several kernels,
/// kernels that overlap, recursion, waits with bare flows, and a range over the whole stream.
class GpuRun {
 public:
  GpuRun(unsigned seed, std::size_t pieces_a_thread) : random_(seed) {
    for (process_ = 0; process_ < kProcesses; ++process_) {
      gpu_now_ = 0;
      for (const bool on_main : {true, false}) {
        on_main_ = on_main;
        now_ = 0;
        for (const std::size_t end = pieces.size() + pieces_a_thread; pieces.size() < end;) add_call({});
      }
    }
  }

  ServerSetup setup(int ranks) const {
    return {.ranks = ranks,
            .threads = 2,
            .script = [this](std::size_t part, TraceSink& sink) { write(part, sink); },
            .parts = kProcesses};
  }

  bool is_under(const Piece& piece, const std::string& name) const {
    if (std::ranges::any_of(piece.stack, [&](std::size_t call) { return calls[call].name == name; }))
      return true;
    const HostCall& outermost = calls[piece.stack.front()];
    return !outermost.on_main && std::ranges::any_of(calls, [&](const HostCall& call) {
      return call.name == name && call.on_main && call.process == outermost.process &&
             call.time.begin <= outermost.time.begin && outermost.time.end <= call.time.end;
    });
  }

  std::vector<HostCall> calls;
  std::vector<Piece> pieces;

 private:
  static constexpr std::uint32_t kProcesses = 2;

  int below(int bound) { return static_cast<int>(random_() % bound); }

  void add_call(std::vector<std::size_t> stack) {
    const bool is_launch =
        stack.size() == 4 || (!stack.empty() && calls[stack.back()].name == "aten::mm") || below(4) == 0;
    const char* name =
        is_launch ? "cudaLaunchKernel" : std::array{"forward", "layer", "aten::mm"}.at(below(3));
    const std::size_t own = stack.emplace_back(calls.size());
    calls.push_back({name, is_launch ? 0 : below(4), {now_ += 1, now_}, process_, on_main_});
    for (int callees = is_launch ? 0 : 1 + below(3); callees > 0; --callees) add_call(stack);
    calls[own].time.end = now_ += is_launch ? below(3) : 1;
    const bool is_graph = is_launch && stack.size() == 1;
    for (int count = is_graph ? 3 : is_launch ? 1 : 0; count > 0; --count) {
      gpu_now_ += 1 + below(8);
      pieces.push_back({stack,
                        fmt::format("kernel {}", below(3)),
                        {gpu_now_, gpu_now_ + 1 + below(9)},
                        !is_graph && below(5) == 0});
    }
  }

  void write(std::size_t part, TraceSink& sink) const {
    const ProcessRef process = sink.add_process({.rank = part});
    const auto track = [&](TrackKind kind, std::int64_t order) {
      return sink.add_track({.process = process, .kind = kind, .order = order}, Arrival::any_order);
    };
    const std::array threads{track(TrackKind::thread, 0), track(TrackKind::thread, 1)};
    const TrackRef stream = track(TrackKind::gpu, 2);
    const auto function = [&](const std::string& name, std::optional<Role> gpu_role) {
      sink.describe(sink.function(name), {{.gpu_role = gpu_role}});
      return sink.function(name);
    };
    Time end = 0;
    for (const Piece& piece : pieces) {
      if (calls[piece.stack.back()].process != part) continue;
      const FunctionRef kernel = function(piece.kernel, Role::kernel);
      sink.slot(stream, piece.time, kernel);
      sink.launched_work(piece.stack.back(),
                         {{piece.time.begin, stream},
                          piece.is_bare ? Interval{piece.time.begin, piece.time.begin} : piece.time,
                          piece.is_bare ? FunctionRef::none : kernel});
      end = std::max(end, piece.time.end);
    }
    sink.slot(stream, {0, end + 100}, function("range", Role::annotation));
    for (std::size_t number = 0; const HostCall& call : calls) {
      const std::size_t correlation = number++;
      if (call.process != part) continue;
      const TrackRef thread = threads.at(call.on_main ? 0 : 1);
      const std::string json = fmt::format(R"({{"Input type": ["float"], "Input Dims": {}}})", call.value());
      sink.slot(thread, call.time, sink.function(call.name),
                call.size > 0 ? sink.attributes(json) : AttributesRef::none);
      if (call.name == "cudaLaunchKernel")
        sink.launch(correlation, {{call.time.begin, thread}, call.time, sink.function(call.name)},
                    TextRef::none);
    }
    const FunctionRef wait = sink.function("cudaStreamSynchronize");
    sink.slot(threads[0], {-5, -1}, wait);
    sink.launch(calls.size(), {{-5, threads[0]}, {-5, -1}, wait}, TextRef::none);
    sink.launched_work(calls.size(), {{end - 1, stream}, {end - 1, end - 1}});
  }

  std::mt19937 random_;
  std::uint32_t process_ = 0;
  bool on_main_ = true;
  Time now_ = 0;
  Time gpu_now_ = 0;
};

struct PlainCost {
  std::uint64_t launches = 0;
  Time inclusive = 0;
  Time exclusive = 0;
};

Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

Lines plain_lines(const std::map<std::string, PlainCost>& costs) {
  Lines lines;
  for (const auto& [key, cost] : costs)
    lines.push_back(fmt::format("{} {} {} {}", key, cost.launches, cost.inclusive, cost.exclusive));
  return sorted(lines);
}

/// A row's key is the function and its value, and in a tree also the keys of its callers.
Lines plain_launched(const GpuRun& run, const pb::LaunchedProfileRequest& request) {
  std::map<std::string, PlainCost> costs;
  for (const Piece& piece : run.pieces) {
    const HostCall& launch = run.calls[piece.stack.back()];
    const Interval window{request.window().from_ns(), request.window().to_ns()};
    if (request.has_window() && !window.contains(launch.time.begin)) continue;
    if (request.has_selection() && launch.process != request.selection().processes(0).first()) continue;
    if (request.has_under() && !run.is_under(piece, request.under().text())) continue;
    Lines keys;
    const auto push = [&](const std::string& name, const std::string& value) {
      keys.push_back(std::string(request.tree() && !keys.empty() ? keys.back() : "")
                         .append(name)
                         .append(" ")
                         .append(value));
    };
    for (const std::size_t call : piece.stack)
      push(run.calls[call].name, request.split_by().empty() ? "null" : run.calls[call].value());
    costs[keys[std::max<std::size_t>(keys.size(), 2) - 2]].exclusive += piece.time.length();
    if (request.tree()) push(piece.kernel, "null");
    for (const std::string& key : std::set(keys.begin(), keys.end())) {
      ++costs[key].launches;
      costs[key].inclusive += piece.time.length();
    }
  }
  return plain_lines(costs);
}

Lines served_launched(const Records& rows) {
  Lines lines;
  Lines path;
  for (const Record& row : rows) {
    path.resize(row.contains("depth") ? row.at("depth").integer : 0);
    path.push_back((path.empty() ? "" : path.back()) + row.at("function").text + " " + row.at("value").text);
    lines.push_back(path.back() + " " +
                    lines_of({row}, {"launches", "gpu_inclusive_ns", "gpu_exclusive_ns"})[0]);
  }
  return sorted(lines);
}

TEST_CASE("launched time agrees with the stacks that made the launches") {
  const unsigned seed = GENERATE(range(0U, 6U));
  CAPTURE(seed);
  const GpuRun run(seed, 150);
  LocalServer server({"run"}, run.setup(seed % 2 == 0 ? 1 : 3));
  for (unsigned choices = 0; choices < 32; ++choices) {
    CAPTURE(choices);
    pb::Request request;
    pb::LaunchedProfileRequest& query = *request.mutable_launched_profile();
    query.set_tree((choices & 1) != 0);
    if ((choices & 2) != 0) query.set_split_by("Input Dims");
    if ((choices & 4) != 0) query.mutable_under()->set_text("forward");
    if ((choices & 8) != 0) query.mutable_selection()->add_processes();
    if ((choices & 16) != 0) {
      query.mutable_window()->set_from_ns(20 + choices);
      query.mutable_window()->set_to_ns(200 + choices);
    }
    CHECK(served_launched(server.table(request)) == plain_launched(run, query));
  }
}

TEST_CASE("the operations of a call count once, though its launches lie in different tables") {
  const GpuRun run(7, 9000);
  std::set<std::size_t> products;
  double flops = 0;
  double time = 0;
  for (const Piece& piece : run.pieces) {
    const std::size_t caller = piece.stack[std::max<std::size_t>(piece.stack.size(), 2) - 2];
    const int size = run.calls[caller].name == "aten::mm" ? run.calls[caller].size : 0;
    if (products.insert(caller).second) flops += 2 * size * size * size;
    if (size > 0) time += static_cast<double>(piece.time.length());
  }
  LocalServer server({"run"}, run.setup(3));
  pb::Request request;
  const pb::LaunchedProfileRequest& query = *request.mutable_launched_profile();
  const Records rows = server.table(request);
  CHECK(served_launched(rows) == plain_launched(run, query));
  for (const Record& row : rows) {
    const bool is_product = row.at("function").text == "aten::mm";
    CHECK(row.at("flops").null == !is_product);
    if (!is_product) continue;
    CHECK(row.at("flops").real == flops);
    CHECK(row.at("flops_per_s").real == Approx(flops / time * 1e9));
  }
}

TEST_CASE("on a GPU, a profile under a function has the work that was launched under it") {
  const unsigned seed = GENERATE(range(0U, 4U));
  CAPTURE(seed);
  const GpuRun run(seed, 150);
  const Interval window{Time{100} * seed, 900};
  std::map<std::string, PlainCost> costs;
  for (const Piece& piece : run.pieces) {
    if (!run.is_under(piece, "layer") || !window.holds(piece.time)) continue;
    PlainCost& cost = costs[piece.kernel];
    cost.launches += window.contains(piece.time.begin) ? 1 : 0;
    cost.exclusive = cost.inclusive += overlap_of(piece.time, window).length();
  }
  LocalServer server({"run"}, run.setup(3));
  for (const auto grouping : {pb::ProfileRequest::FUNCTION, pb::ProfileRequest::TRACK}) {
    pb::Request request;
    pb::ProfileRequest& query = *request.mutable_profile();
    query.set_grouping(grouping);
    query.mutable_under()->set_text("layer");
    query.mutable_function()->set_text("kernel ");
    query.mutable_window()->set_from_ns(window.begin);
    query.mutable_window()->set_to_ns(window.end);
    std::map<std::string, PlainCost> served;
    for (const Record& row : server.table(request)) {
      PlainCost& cost = served[row.at("function").text];
      cost.launches += row.at("gpu_calls").integer;
      cost.inclusive += row.at("inclusive_ns").integer;
      cost.exclusive += row.at("exclusive_ns").integer;
    }
    CHECK(plain_lines(served) == plain_lines(costs));
  }
}

TEST_CASE("runs compare by the GPU time that their functions launch") {
  const GpuRun run(1, 100);
  LocalServer server({"run"}, run.setup(1));
  pb::Request request;
  pb::CompareRequest& compare = *request.mutable_compare();
  compare.set_base(pb::CompareRequest::SAME_TRACE);
  compare.set_launched(true);
  compare.set_scale(pb::CompareRequest::TOTAL);
  compare.mutable_base_selection()->add_processes();
  const Records changes = server.tables(request).at("functions");
  pb::Request launched;
  launched.mutable_launched_profile();
  CHECK(sorted(lines_of(changes, {"function", "new_inclusive_ns", "new_exclusive_ns"})) ==
        sorted(lines_of(server.table(launched), {"function", "gpu_inclusive_ns", "gpu_exclusive_ns"})));
  launched.mutable_launched_profile()->mutable_selection()->add_processes();
  CHECK(sorted(lines_of(changes, {"function", "base_exclusive_ns"})) ==
        sorted(lines_of(server.table(launched), {"function", "gpu_exclusive_ns"})));

  launched.mutable_launched_profile()->set_split_by("Input dims");
  CHECK_THROWS_WITH(server.table(launched), Catch::Contains("has the attribute \"Input dims\""));
}

}  // namespace
}  // namespace rankscope::testing
