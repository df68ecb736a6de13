// The sections that each show what one or two commands answer.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <span>

#include "client/picture/shared_colors.h"
#include "client/report/parts.h"
#include "common/error.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// Of each table but the profile.
constexpr std::size_t kFewRows = 8;

Color category_color(std::string_view category) {
  constexpr std::array<std::string_view, kCategoryColors.size()> kNames{"compute", "communication",
                                                                        "synchronisation", "io", "gpu"};
  const auto* found = std::ranges::find(kNames, category);
  return found == kNames.end() ? kRule : kCategoryColors.at(found - kNames.begin());
}

/// Keeps the few with most of `value`, most first.
template <class Row, class Value>
void keep_greatest(std::vector<Row>& rows, const Value& value) {
  std::ranges::stable_sort(rows, std::greater(), value);
  rows.resize(std::min(rows.size(), kFewRows));
}

Words with_few_rows(const Words& command) { return command + Words{fmt::format("--limit={}", kFewRows)}; }

void add_messages(Composer& out, const Answer& matrix, const Words& command) {
  const auto record = matrix.record<tables::matrix::kRecord>();
  const std::int64_t per_bin = record["processes_per_bin"].integer(0);
  out.document().part(plain_text("Messages"));
  out.document().paragraph(prose(fmt::format(
      "The processes send {} with {} in all, and wait {} for their partners in them.",
      counted(record["messages"].integer(0), "message"), readable_bytes(record["bytes"].integer(0)),
      readable_duration(record["wait_ns"].integer(0)))));
  const Words drawing =
      out.draw(out.scoped({"matrix"}), "matrix.png", {"Who sends to whom", kChartBytes, 480});
  out.document().paragraph(prose(
      per_bin > 1
          ? fmt::format(
                "These pairs exchange the most bytes. Each number stands for {} processes, from that one on.",
                per_bin)
          : "These pairs exchange the most bytes."));
  out.document().grid(
      grid_of(matrix.rows<tables::matrix::kCells>(), {"from_process", "to_process", "messages", "bytes",
                                                      "late_sender_ns", "late_receiver_ns", "bytes_per_s"}));
  out.name_commands({command, drawing});
}

Grid idling_grid(const Answer& gpus) {
  using Cause = std::pair<std::string, std::optional<std::string>>;  // With its function.
  std::map<Cause, Time> sums;
  for (const auto& row : gpus.rows<tables::gpu::kIdle>()) {
    Time& sum =
        sums[{row.text("cause"), row.has("function") ? std::optional(row.text("function")) : std::nullopt}];
    if (__builtin_add_overflow(sum, row.integer("idle_ns"), &sum))
      fail(ErrorCode::limit, "the GPUs idle for over 292 years in all; select fewer");
  }
  std::vector<std::pair<Cause, Time>> causes(sums.begin(), sums.end());
  keep_greatest(causes, &std::pair<Cause, Time>::second);
  Grid grid{{{"cause"}, {"function"}, {"idle", true}}};
  std::vector<std::pair<std::int64_t, Color>> meters;
  for (const auto& [cause, idle] : causes) {
    grid.lines.push_back({{plain_text(cause.first), cause.second ? name_text(*cause.second) : plain_text("-"),
                           plain_text(readable_duration(idle))}});
    meters.emplace_back(idle, kGpuPartColors.back());
  }
  add_meters(grid, meters);
  return grid;
}

void add_operators(Composer& out) {
  const Words command = with_few_rows(out.scoped({"profile", "--launched"}));
  Answer answer({});
  try {
    answer = out.ask(command);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;  // The trace records no launches.
  }
  const auto rows = answer.rows<tables::kLaunched>();
  if (std::ranges::none_of(rows, [](const auto& row) { return row.has("function"); })) return;
  out.document().part(plain_text("GPU time by operator"));
  out.document().paragraph(
      prose("Each kernel and copy is charged to the functions that launched it, and exclusively to the "
            "innermost."));
  Grid grid = grid_of(rows, {"function", "launches", "gpu_inclusive_ns", "gpu_exclusive_ns", "flops_per_s"});
  std::vector<std::pair<std::int64_t, Color>> meters;
  meters.reserve(rows.size());
  for (const auto& row : rows) meters.emplace_back(row.integer("gpu_exclusive_ns"), kCategoryColors[pb::GPU]);
  add_meters(grid, meters);
  out.document().grid(grid);
  out.name_commands({command});
}

}  // namespace

void add_changes(Composer& out, const pb::Info& baseline, const Answer& comparison, const Words& command) {
  const auto record = comparison.record<tables::compare::kRecord>();
  out.document().section("What changed");
  Text summary = prose(fmt::format(
      " took {} on {}, and this run takes {} on {}. These functions changed most. Their times are exclusive, "
      "and {}.",
      readable_duration(record["base_elapsed_ns"].integer(0)),
      counted(record["base_processes"].integer(0), "process"),
      readable_duration(record["new_elapsed_ns"].integer(0)),
      counted(record["new_processes"].integer(0), "process"),
      record["per_process"].integer(0) != 0 ? "are means over the processes" : "are sums over the tracks"));
  summary.insert(summary.begin(), {{"The baseline "}, name_text(baseline.name()).front()});
  out.document().paragraph(summary);

  Grid grid{{{"function"}, {"baseline", true}, {"this run", true}, {"change", true}, {"relative", true}}};
  std::vector<std::pair<std::int64_t, Color>> meters;
  for (const auto& row : comparison.rows<tables::compare::kFunctions>()) {
    const Time change = row.integer("change_ns");
    if (change == 0) continue;
    const std::string sign = change > 0 ? "+" : "";
    grid.lines.push_back(
        {{name_text(row.text("function")), plain_text(readable_duration(row.integer("base_exclusive_ns"))),
          plain_text(readable_duration(row.integer("new_exclusive_ns"))),
          plain_text(sign + readable_duration(change)),
          plain_text(row.has("change") ? sign + percent(row.real("change")) : "new")}});
    meters.emplace_back(change, change > 0 ? kHeatStops.back() : kHeatStops.front());
  }
  add_meters(grid, meters);
  if (grid.lines.empty()) {
    out.document().paragraph(prose("No function's time changed."));
  } else {
    out.document().grid(grid);
  }
  constexpr std::size_t kMostNamedFiles = 64;  // Thousands would not fit into a pull request.
  const Words files = paths_of(baseline);
  Words named = command;
  for (const std::string& file : std::span(files).first(std::min(files.size(), kMostNamedFiles)))
    named.push_back("--baseline=" + file);
  out.name_commands({named});
  if (files.size() <= kMostNamedFiles) return;
  out.document().paragraph(
      prose(fmt::format("The command also needs a `--baseline` for each of the other {}.",
                        counted(std::ssize(files) - kMostNamedFiles, "file"))));
}

void add_timeline(Composer& out) {
  out.document().section("Timeline");
  const std::size_t tracks = out.subject().info.tracks();
  out.document().paragraph(
      prose(out.document().shows_pictures()
                ? "Time runs to the right, and the colour is the function that takes most of each moment. "
                  "A row is a thread or a GPU stream; if there is only one, a row is a depth of its calls."
                : "This command draws what each thread and GPU stream does over time."));
  out.name_commands({out.draw(out.without_flows(out.scoped({"render"})), "timeline.png",
                              {"Timeline", kTimelineBytes, tracks > 1 ? height_for_rows(tracks) : 0})});
}

void add_profile(Composer& out) {
  const Words command = out.scoped({"profile"}) + Words{"--limit=15"};
  const Answer answer = out.ask(command);
  const auto rows = answer.rows<tables::kProfile>();
  if (rows.empty()) return;
  out.document().section("Profile");
  out.document().paragraph(prose(
      "These take the most time, summed over all tracks. Exclusive time leaves out what a function calls."));
  Grid grid = grid_of(rows, {"function", "category", "calls", "inclusive_ns", "exclusive_ns"});
  std::vector<std::pair<std::int64_t, Color>> meters;
  meters.reserve(rows.size());
  for (const auto& row : rows)
    meters.emplace_back(row.integer("exclusive_ns"), category_color(row.text("category")));
  add_meters(grid, meters);
  out.document().grid(grid);
  out.name_commands({command});
}

void add_iterations(Composer& out) {
  const Words command = out.scoped({"iterations"}) + Words{"--no-cells"};
  const Answer answer = out.ask(command);
  const auto record = answer.record<tables::iterations::kRecord>();
  auto rows = answer.rows<tables::iterations::kIterations>();
  if (record["function"].is_null(0) || rows.empty()) return;
  const auto length = [](const auto& row) { return row.integer("max_ns"); };
  std::vector<Time> lengths(rows.size());
  std::ranges::transform(rows, lengths.begin(), length);
  std::ranges::sort(lengths);

  out.document().section("Iterations");
  Text summary{{fmt::format("The run has {} {} ", counted(record["count"].integer(0), "iteration"),
                            record["between"].integer(0) != 0 ? "between calls of" : "of")},
               name_text(record["function"].text(0)).front(),
               {"."}};
  Words drawing;
  if (rows.size() > 1) {
    summary.push_back({fmt::format(
        " On their slowest process they take from {} to {}, with a median of {}.",
        readable_duration(lengths.front()), readable_duration(lengths.back()),
        readable_duration(std::midpoint(lengths[(lengths.size() - 1) / 2], lengths[lengths.size() / 2])))});
  }
  out.document().paragraph(summary);
  if (rows.size() > 1)
    drawing = out.draw(out.scoped({"iterations"}), "iterations.png", {"Busy time", kChartBytes, 380});
  const bool is_cut = rows.size() > kFewRows;
  if (is_cut) keep_greatest(rows, length);
  out.document().paragraph(prose(
      fmt::format("{}The median and the maximum are of the length on each process, and the next three "
                  "columns are means. A process "
                  "is busy while it does not wait, and communication is exposed where no work overlaps it.",
                  is_cut ? "These are the longest. " : "")));
  out.document().grid(grid_of(rows, {"iteration", "from_ns", "median_ns", "max_ns", "busy_ns",
                                     "communication_ns", "exposed_ns", "busiest_process"}));
  out.name_commands({command, drawing});
}

void add_communication(Composer& out) {
  const pb::Info& info = out.subject().info;
  const Words pairs = with_few_rows(out.scoped({"matrix"}));
  const Words summary = with_few_rows(out.scoped({"collectives", "--summary"}));
  const Answer matrix = info.messages() > 0 ? out.ask(pairs) : Answer({});
  const Answer collectives = info.collectives() > 0 ? out.ask(summary) : Answer({});
  const bool has_messages = !matrix.rows<tables::matrix::kCells>().empty();
  const auto operations = collectives.rows<tables::kCollectiveSummary>();
  if (has_messages || !operations.empty()) out.document().section("Communication");
  if (has_messages) add_messages(out, matrix, pairs);
  if (operations.empty()) return;
  out.document().part(plain_text("Collectives"));
  out.document().paragraph(
      prose("These take the most time, summed over their members. A member waits until its partners have "
            "entered, and the rest is transfer. Where it is known, the last process is the one that most "
            "often enters last, and its share says how often."));
  out.document().grid(
      grid_of(operations, {"operation", "communicator", "members", "min_bytes", "count", "total_ns",
                           "wait_ns", "transfer_ns", "bus_bytes_per_s", "last_process", "last_share"}));
  out.name_commands({summary});
}

void add_gpus(Composer& out) {
  const Words command = out.scoped({"gpu"});
  const Answer answer = out.ask(command);
  auto devices = answer.rows<tables::gpu::kDevices>();
  if (devices.empty()) return;
  out.document().section("GPUs");
  out.document().paragraph(
      prose("Each GPU counts from its first work to its last. Communication and copies are exposed where no "
            "kernel hides them."));
  const Words drawing =
      out.draw(command, "gpus.png",
               {"GPU time", kChartBytes, devices.size() > kFewRows ? height_for_rows(devices.size()) : 0});
  if (devices.size() > kFewRows) {
    out.document().paragraph(
        prose(fmt::format("Of the {}, these idle longest.", counted(std::ssize(devices), "GPU"))));
    keep_greatest(devices, [](const auto& row) { return row.integer("idle_ns"); });
  }
  out.document().grid(
      grid_of(devices, {"process", "device", "span_ns", "compute_ns", "exposed_communication_ns",
                        "exposed_copy_ns", "idle_ns", "mean_launch_delay_ns"}));
  out.name_commands({command, drawing});
  if (const Grid idling = idling_grid(answer); !idling.lines.empty()) {
    out.document().part(plain_text("Why they idle"));
    out.document().paragraph(
        prose("These are the largest causes, summed over the GPUs. The command gives them for each."));
    out.document().grid(idling);
    out.name_commands({command + Words{"--limit=all"}});
  }
  add_operators(out);
}

}  // namespace rankscope::client
