#include <array>
#include <bit>
#include <unordered_map>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/analysis/waits.h"
#include "server/query/table_writer.h"
#include "server/query/track_reader.h"

namespace rankscope {
namespace {

constexpr std::uint32_t kUsualMatrixBins = 1024;
constexpr std::uint32_t kMostMatrixBins = 2048;

struct Traffic {
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  Time late_sender = 0;
  Time late_receiver = 0;

  void add(const Traffic& more) {
    *this = {messages + more.messages, bytes + more.bytes, checked_sum(late_sender, more.late_sender),
             checked_sum(late_receiver, more.late_receiver)};
  }
  Time wait() const { return checked_sum(late_sender, late_receiver); }
};

using BinPair = std::uint32_t;  ///< sender's bin * kMostMatrixBins + receiver's

struct Matrix {
  std::unordered_map<BinPair, Traffic> cells;
  std::array<Traffic, 65> sizes;  ///< By the number of bits in a size.

  void merge(Matrix&& more) {
    for (const auto& [bins, traffic] : more.cells) cells[bins].add(traffic);
    for (std::size_t bits = 0; bits < sizes.size(); ++bits) sizes[bits].add(more.sizes[bits]);
  }
  auto fields() { return std::tie(cells, sizes); }
};

struct MatrixPlan {
  Subject subject;
  std::vector<ProcessId> processes;  ///< Sorted.
  std::uint32_t per_bin = 1;

  std::uint32_t bin_of(ProcessId process) const {
    if (process < processes.size() && processes[process] == process) return process / per_bin;
    const auto found = std::ranges::lower_bound(processes, process);
    if (found == processes.end()) inconsistent_store();
    return static_cast<std::uint32_t>(found - processes.begin()) / per_bin;
  }
  std::size_t bins() const { return (processes.size() + per_bin - 1) / per_bin; }
  ProcessId first_of(std::size_t bin) const { return processes.at(bin * per_bin); }
  ProcessId last_of(std::size_t bin) const {
    return processes[std::min((bin + 1) * per_bin, processes.size()) - 1];
  }
  auto fields() { return std::tie(subject, processes, per_bin); }
};

const Fold<MatrixPlan, Matrix> kMatrix("matrix", [](const Trace& trace, const MatrixPlan& plan,
                                                    std::span<const Item> shards, Matrix& matrix,
                                                    Worker& worker) {
  const SubjectFilter counts(trace, plan.subject);
  const Interval window = plan.subject.time.window;
  const auto add = [&](const Message& message, const std::optional<Wait>& wait) {
    const MessageEnd& from = message.from;
    const MessageEnd& to = message.to;
    if (from.process == kNone || to.process == kNone || !plan.subject.places(to.process, to.track)) return;
    // A send that takes no time may be the last thing in its caller.
    if (!counts(from.process, from.track, from.time == from.call_end ? from.call_begin : from.time)) return;
    Traffic traffic{1, message.bytes};
    if (wait) {
      (wait->kind == WaitKind::late_sender ? traffic.late_sender : traffic.late_receiver) =
          overlap_of(wait->time, window).length();
    }
    matrix.cells[plan.bin_of(from.process) * kMostMatrixBins + plan.bin_of(to.process)].add(traffic);
    matrix.sizes[std::bit_width(message.bytes)].add(traffic);
  };
  for (const Item shard : shards) {
    if (shard.id < trace.messages().size()) scan_message_waits(trace, shard.id, window, worker, add);
    if (shard.id >= trace.unreceived_sends().size()) continue;
    for_each_record(trace.unreceived_sends()[shard.id], window, worker, [&](const Message& send) {
      if (window.contains(send.from.time)) add(send, std::nullopt);
    });
  }
});

MatrixPlan plan_matrix(Query& query, const pb::MatrixRequest& request) {
  if (request.bins() > kMostMatrixBins)
    fail(ErrorCode::limit, "ask for at most {} bins, not {}", kMostMatrixBins, request.bins());
  MatrixPlan plan{{{window_of(request.window()), matching_functions(query, request.under())},
                   {query.served(), request.selection()}}};
  const auto& processes = query.trace().processes();
  for (std::size_t place = 0; place < processes.size(); ++place) {
    if (plan.subject.places(processes[place].id, kNone)) plan.processes.push_back(processes[place].id);
  }
  plan.per_bin = per_bin(plan.processes.size(), request.bins() == 0 ? kUsualMatrixBins : request.bins());
  return plan;
}

void write_matrix_axis(Query& query, const MatrixPlan& plan) {
  TableWriter table(query, tables::matrix::kAxis);
  for (std::size_t bin = 0; bin < plan.bins(); ++bin) table.row(bin, plan.first_of(bin), plan.last_of(bin));
  table.finish();
}

void write_matrix_cells(Query& query, const MatrixPlan& plan, const Matrix& matrix, std::uint64_t limit) {
  std::vector<std::pair<BinPair, Traffic>> cells(matrix.cells.begin(), matrix.cells.end());
  const bool largest_first = limit != kAllRows;
  std::ranges::sort(cells, {}, [&](const auto& cell) {
    return largest_first ? std::tuple(~cell.second.bytes, ~cell.second.messages, cell.first)
                         : std::tuple(std::uint64_t{0}, std::uint64_t{0}, cell.first);
  });
  TableWriter table(query, tables::matrix::kCells, limit);
  for (const auto& [bins, traffic] : cells) {
    const std::uint32_t from = bins / kMostMatrixBins;
    const std::uint32_t to = bins % kMostMatrixBins;
    if (!table.row(plan.first_of(from), plan.first_of(to), traffic.messages, traffic.bytes, traffic.wait(),
                   traffic.late_sender, traffic.late_receiver, from, to))
      break;
  }
  table.finish();
}

void write_sizes(Query& query, std::span<const Traffic> sizes) {
  TableWriter table(query, tables::matrix::kSizes);
  while (!sizes.empty() && sizes.back().messages == 0) sizes = sizes.first(sizes.size() - 1);
  std::size_t bits = 0;
  while (bits < sizes.size() && sizes[bits].messages == 0) ++bits;
  for (; bits < sizes.size(); ++bits) {
    const std::uint64_t least = bits == 0 ? 0 : std::uint64_t{1} << (bits - 1);
    table.row(least, least == 0 ? 0 : least - 1 + least, sizes[bits].messages, sizes[bits].bytes);
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::MatrixRequest& request) {
  const MatrixPlan plan = plan_matrix(query, request);
  const Matrix matrix = kMatrix.run(
      query, plan,
      all_below(std::max(query.trace().messages().size(), query.trace().unreceived_sends().size())),
      "counting messages");
  Traffic all;
  for (const Traffic& traffic : matrix.sizes) all.add(traffic);
  TableWriter record(query, tables::matrix::kRecord);
  record.row(plan.processes.size(), plan.bins(), plan.per_bin, all.messages, all.bytes, all.wait());
  record.finish();
  write_matrix_axis(query, plan);
  write_matrix_cells(query, plan, matrix, limit_of(request));
  write_sizes(query, matrix.sizes);
}

}  // namespace rankscope
