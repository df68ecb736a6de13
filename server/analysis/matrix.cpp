#include <array>
#include <bit>
#include <unordered_map>

#include "proto/analysis.pb.h"
#include "server/analysis/answers.h"
#include "server/dependencies/waits.h"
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
  Time transfer = 0;
  std::uint64_t timed_bytes = 0;

  void add(const Traffic& more) {
    *this = {messages + more.messages,
             bytes + more.bytes,
             checked_sum(late_sender, more.late_sender),
             checked_sum(late_receiver, more.late_receiver),
             checked_sum(transfer, more.transfer),
             timed_bytes + more.timed_bytes};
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
  Question question;
  Interval window;                   ///< As asked for, since a message may have no track at either end.
  Interval range;                    ///< Holds the ends of all calls that the window cuts.
  std::vector<ProcessId> processes;  ///< Sorted.
  std::uint32_t per_bin = 1;

  std::uint32_t bin_of(ProcessId process) const {
    if (process < processes.size() && processes[process] == process) return process / per_bin;
    const auto found = std::ranges::lower_bound(processes, process);
    if (found == processes.end()) inconsistent_store();
    return static_cast<std::uint32_t>(found - processes.begin()) / per_bin;
  }
  BinPair cell_of(ProcessId sender, ProcessId receiver) const {
    return bin_of(sender) * kMostMatrixBins + bin_of(receiver);
  }
  std::size_t bins() const { return (processes.size() + per_bin - 1) / per_bin; }
  ProcessId first_of(std::size_t bin) const { return processes.at(bin * per_bin); }
  ProcessId last_of(std::size_t bin) const {
    return processes[std::min((bin + 1) * per_bin, processes.size()) - 1];
  }
  auto fields() { return std::tie(question, window, range, processes, per_bin); }
};

const Fold<MatrixPlan, Matrix> kMessages("matrix", [](const Trace& trace, const MatrixPlan& plan,
                                                      std::span<const Item> shards, Matrix& matrix,
                                                      Worker& worker) {
  const SubjectFilter counts(trace, plan.question.subject);
  const auto add = [&](const std::vector<RecordTable<Message>>& tables, std::uint32_t shard) {
    if (shard >= tables.size()) return;
    for (TableCursor cursor(tables[shard], {plan.window.begin - 1, plan.window.end + 1});
         const Message* message = cursor.next();) {
      worker.check();
      const MessageEnd& from = message->from;
      const MessageEnd& to = message->to;
      if (message->kind == ArrowKind::wiring || !plan.window.contains(from.time) || from.process == kNone ||
          to.process == kNone || !plan.question.subject.places(to.process, to.track))
        continue;
      // A send that takes no time may be the last thing in its caller.
      if (!counts(from.process, from.track, from.time == from.call_end ? from.call_begin : from.time))
        continue;
      matrix.cells[plan.cell_of(from.process, to.process)].add({1, message->bytes});
      matrix.sizes[std::bit_width(message->bytes)].add({1, message->bytes});
    }
  };
  for (const Item shard : shards) {
    add(trace.messages(), shard.id);
    add(trace.unreceived_sends(), shard.id);
  }
});

void add_times(const MatrixPlan& plan, const Dependency& dependency, Inquiry& inquiry, Waits& waits,
               const SubjectFilter& counts, Matrix& matrix) {
  if (dependency.kind == Dependency::Kind::collective ||
      (dependency.wait.length() == 0 && dependency.transfer == 0))
    return;
  const bool sends = dependency.kind == Dependency::Kind::send;
  const auto [from, to] = sends ? std::pair(dependency.track, dependency.partner)
                                : std::pair(dependency.partner, dependency.track);
  const ProcessId sender = inquiry.process_of(from);
  const ProcessId receiver = inquiry.process_of(to);
  const Time sent = sends ? dependency.call.begin : dependency.partner_call.begin;
  if (sender == kNone || receiver == kNone || !plan.question.subject.places(receiver, to) ||
      !counts(sender, from, sent))
    return;
  const Interval window = plan.question.window_of(sends ? sender : receiver);
  Traffic traffic;
  (sends ? traffic.late_receiver : traffic.late_sender) =
      dependency.polls ? waits.lost_in(dependency, {Lead::Kind::main, {dependency.track}}, window)
                       : overlap_of(dependency.wait, window).length();
  if (dependency.transfer > 0 && plan.window.contains(sent))
    std::tie(traffic.transfer, traffic.timed_bytes) = std::pair(dependency.transfer, dependency.bytes);
  if (traffic.wait() + traffic.transfer > 0) matrix.cells[plan.cell_of(sender, receiver)].add(traffic);
}

const Fold<MatrixPlan, Matrix> kTimes("matrix times", [](const Trace& trace, const MatrixPlan& plan,
                                                         std::span<const Item> runs, Matrix& matrix,
                                                         Worker& worker) {
  Inquiry inquiry(trace, plan.question, [&] { worker.check(); });
  Waits waits(inquiry, plan.range);
  const SubjectFilter counts(trace, plan.question.subject);
  for (const Item run : runs) {
    for (const std::uint32_t number : slices_in(plan.question, run.id, plan.range)) {
      const auto slice = waits.slice(number);
      for (const Dependency& dependency : slice->all)
        add_times(plan, dependency, inquiry, waits, counts, matrix);
    }
  }
});

struct LastEnd {
  Time time = -kTimeLimit;
  void merge(LastEnd&& more) { time = std::max(time, more.time); }
};

const Fold<Question, LastEnd> kLastEnd("last call end",
                                       [](const Trace& trace, const Question& question,
                                          std::span<const Item> mains, LastEnd& last, Worker& worker) {
                                         Inquiry inquiry(trace, question, [&] { worker.check(); });
                                         for (const Item main : mains)
                                           last.merge({last_call_end(inquiry, inquiry.team_of(main.id))});
                                       });

MatrixPlan plan_matrix(Query& query, const pb::MatrixRequest& request) {
  if (request.bins() > kMostMatrixBins)
    fail(ErrorCode::limit, "ask for at most {} bins, not {}", kMostMatrixBins, request.bins());
  const std::vector<TrackId> tracks = executing_tracks(query, request.selection());
  MatrixPlan plan{pose_question(query, request.window(), request.selection(), tracks,
                                matching_functions(query, request.under())),
                  window_of(request.window())};
  plan.range = {plan.question.window().begin - plan.question.clocks.spread,
                kLastEnd.run(query, plan.question, first_of_each_process(query.trace(), tracks)).time + 1};
  const auto& processes = query.trace().processes();
  for (std::size_t place = 0; place < processes.size(); ++place) {
    if (plan.question.subject.places(processes[place].id, kNone))
      plan.processes.push_back(processes[place].id);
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
                   traffic.late_sender, traffic.late_receiver, from, to,
                   only_if(traffic.transfer > 0, traffic.transfer),
                   only_if(traffic.transfer > 0 && traffic.timed_bytes > 0,
                           1e9 * share_of(traffic.timed_bytes, traffic.transfer))))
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
  Matrix matrix = kMessages.run(
      query, plan,
      all_below(std::max(query.trace().messages().size(), query.trace().unreceived_sends().size())),
      "counting messages");
  if (query.trace().manifest().counts.messages > 0 && plan.range.length() > 0)
    matrix.merge(kTimes.run(query, plan, runs_over(plan.question, plan.range), "timing messages"));
  Traffic all;
  for (const auto& [bins, traffic] : matrix.cells) all.add(traffic);
  TableWriter record(query, tables::matrix::kRecord);
  record.row(plan.processes.size(), plan.bins(), plan.per_bin, all.messages, all.bytes, all.wait());
  record.finish();
  write_matrix_axis(query, plan);
  write_matrix_cells(query, plan, matrix, limit_of(request));
  write_sizes(query, matrix.sizes);
}

}  // namespace rankscope
