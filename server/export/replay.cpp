#include <fmt/core.h>

#include "server/export/replay_actions.h"

namespace rankscope {
namespace {

/// SMPI's number for MPI_BYTE.
constexpr int kByteType = 6;

/// Measures, stretch after stretch, how long a track did not wait.
class WorkMeter {
 public:
  WorkMeter(const Trace& trace, TrackId track, Interval window)
      : tree_(trace.tree()),
        steps_(trace.steps(track)),
        cursor_(steps_),
        now_(std::max(window.begin, steps_.layout().begin)),
        end_(std::min(window.end, steps_.layout().end)) {
    cursor_.seek(now_);
  }

  Time work_until(Time time) {
    time = std::min(time, end_);
    if (time <= now_) return 0;
    Time work = 0;
    ContextId context = cursor_.context();
    const auto pass = [&](Time until, ContextId next) {
      if (!tree_.waiting(context)) work += until - now_;
      now_ = until;
      context = next;
    };
    cursor_.advance_to(time, pass);
    pass(time, context);
    return work;
  }

 private:
  const CallTree& tree_;
  StepSource steps_;
  StepCursor cursor_;
  Time now_;
  Time end_;
};

/// Those with a count for each peer become their plain kind.
std::string collective_line(const ReplayAction& action, std::size_t ranks) {
  const auto [bytes, root] = std::pair(action.bytes, action.peer);
  using enum CollectiveKind;
  const CollectiveKind kind = plain_kind(action.kind);
  const std::string_view operation = name_of(kind);
  if (kind == bcast) return fmt::format("bcast {} {} {}", bytes, root, kByteType);
  if (kind == reduce) return fmt::format("reduce {} 0 {} {}", bytes, root, kByteType);
  if (kind == allreduce || kind == scan || kind == exscan)
    return fmt::format("{} {} 0 {}", operation, bytes, kByteType);
  if (kind == alltoall || kind == allgather)
    return fmt::format("{0} {1} {1} {2} {2}", operation, bytes, kByteType);
  if (kind == gather || kind == scatter)
    return fmt::format("{0} {1} {1} {2} {3} {3}", operation, bytes, root, kByteType);
  if (kind != reduce_scatter) return "barrier";
  std::string line = "reducescatter";
  for (std::size_t peer = 0; peer < ranks; ++peer) line += fmt::format(" {}", bytes);
  return line + fmt::format(" 0 {}", kByteType);
}

class ReplayWriter {
 public:
  ReplayWriter(Exporting& exporting, const ReplayOptions& options)
      : out_(exporting), options_(options), actions_(exporting.sort_space()) {
    for (const TrackId track : exporting.subtrace.tracks) {
      if (tracks_.empty() || out_.trace.track(track).process != out_.trace.track(tracks_.back()).process)
        tracks_.push_back(track);
    }
  }

  void write() {
    collect_replay_actions(out_, tracks_, actions_);
    next_ = actions_.next();
    if (next_ == nullptr)
      out_.warnings.add("no_communication", "there is no message or collective, so the ranks only compute");
    for (rank_ = 0; rank_ < tracks_.size(); ++rank_) write_rank();
    out_.begin_file("index.txt");
    for (rank_ = 0; rank_ < tracks_.size(); ++rank_) out_.write(options_.path_prefix + file_name() + "\n");
  }

 private:
  using Type = ReplayAction::Type;

  std::string file_name() const { return fmt::format("rank-{}.txt", rank_); }
  void write_line(std::string_view line) { out_.write(fmt::format("{} {}\n", rank_, line)); }

  void write_rank() {
    out_.begin_track(rank_);
    out_.begin_file(file_name());
    write_line("init");
    WorkMeter meter(out_.trace, tracks_[rank_], out_.subtrace.window);
    while (next_ != nullptr && next_->rank == rank_) {
      const ReplayAction action = *next_;
      next_ = actions_.next();
      write_work(meter.work_until(action.time));
      const bool waits_at_once = action.type == Type::irecv && next_ != nullptr && next_->rank == rank_ &&
                                 next_->type == Type::wait && next_->serial == action.serial &&
                                 next_->call_begin <= action.time;
      if (waits_at_once) next_ = actions_.next();
      write_line(waits_at_once ? message_line("recv", action) : line_of(action));
    }
    write_work(meter.work_until(kTimeLimit));
    write_line("waitall");
    write_line("finalize");
  }

  void write_work(Time work) {
    if (work == 0) return;
    const auto nanoseconds = static_cast<double>(work);
    write_line(options_.host_speed > 0
                   ? fmt::format("compute {:.12g}", nanoseconds * options_.host_speed / 1e9)
                   : fmt::format("sleep {:.12g}", nanoseconds / 1e9));
  }

  /// A replay has no communicators, so each message has a tag of its own, which pairs its ends for sure.
  static std::uint64_t tag_of(const ReplayAction& action) { return action.serial % INT32_MAX; }
  static std::string message_line(std::string_view verb, const ReplayAction& action) {
    return fmt::format("{} {} {} {} {}", verb, action.peer, tag_of(action), action.bytes, kByteType);
  }

  std::string line_of(const ReplayAction& action) const {
    if (action.type == Type::collective) return collective_line(action, tracks_.size());
    if (action.type == Type::wait) return fmt::format("wait {} {} {}", action.peer, rank_, tag_of(action));
    return message_line(action.type == Type::irecv   ? "irecv"
                        : action.type == Type::isend ? "isend"
                                                     : "send",
                        action);
  }

  Exporting& out_;
  const ReplayOptions& options_;
  std::vector<TrackId> tracks_;  ///< By rank: the first exported track of its process.
  ExternalSorter<ReplayAction> actions_;
  const ReplayAction* next_ = nullptr;
  std::uint32_t rank_ = 0;
};

}  // namespace

void export_replay(Exporting& exporting, const ReplayOptions& options) {
  ReplayWriter(exporting, options).write();
}

}  // namespace rankscope
