#include "server/import/catalog_recordings.h"

#include <fmt/format.h>

#include <set>

#include "common/intervals.h"

namespace rankscope {
namespace {

/// Files that name no rank and have fewer steps than this may be alike by design, as those of a test are.
constexpr std::uint64_t kStepsOfNoCoincidence = 100;

/// A track's steps and length. Tools that merge files change ids and origins, but not these.
using TrackShape = std::pair<std::uint64_t, Time>;

struct FileShape {
  std::vector<TrackShape> tracks;                                 ///< Sorted.
  std::vector<std::tuple<Time, std::int64_t, std::int64_t>> ids;  ///< Begin, pid and tid, sorted.
  std::uint64_t steps = 0;
  /// Sorted. Those of its threads, if it has any: a merge may pour all GPUs with one number into one track.
  std::vector<TrackShape> marks;

  auto operator<=>(const FileShape&) const = default;
};

/// By part. Those that are no whole files have no tracks.
std::vector<FileShape> shapes_of_files(const CatalogDraft& draft) {
  std::vector<FileShape> shapes(draft.parts.size());
  for (const WriterCatalog& writer : draft.writers) {
    for (const auto& [info, part, first_lane, lane, sampled, layout] : writer.tracks) {
      if (layout.steps == 0 || !draft.parts[part]->recording) continue;
      shapes[part].tracks.emplace_back(layout.steps, layout.end - layout.begin);
      shapes[part].ids.emplace_back(layout.begin, info.pid.value_or(0), info.tid.value_or(0));
      shapes[part].steps += layout.steps;
      if (info.kind <= TrackKind::thread) shapes[part].marks.push_back(shapes[part].tracks.back());
    }
  }
  for (FileShape& shape : shapes) {
    std::ranges::sort(shape.tracks);
    std::ranges::sort(shape.ids);
    if (shape.marks.empty()) shape.marks = shape.tracks;
    std::ranges::sort(shape.marks);
  }
  return shapes;
}

class RepeatFinder {
 public:
  explicit RepeatFinder(CatalogDraft& draft) : draft_(draft), shapes_(shapes_of_files(draft)) {}

  void leave_out_repeats() {
    std::map<std::tuple<std::uint32_t, std::optional<Time>, FileShape>, std::uint32_t> originals;
    std::size_t fewest_tracks = SIZE_MAX;
    for (std::uint32_t part = 0; part < shapes_.size(); ++part) {
      const FileShape& shape = shapes_[part];
      const std::uint32_t rank = draft_.merged.plan.parts[part].rank;
      if (shape.steps == 0 || (rank == kNone && shape.steps < kStepsOfNoCoincidence)) continue;
      const auto [original, is_new] = originals.try_emplace({rank, draft_.parts[part]->base, shape}, part);
      if (!is_new) leave_out(part, "is a copy of", original->second);
      if (is_new) by_busiest_track_.emplace(shape.marks.back(), part);
      fewest_tracks = std::min(fewest_tracks, shape.marks.size());
    }
    for (std::uint32_t part = 0; part < shapes_.size(); ++part) {
      if (shapes_[part].marks.size() / 2 >= fewest_tracks && !draft_.is_left_out(part))
        leave_out_if_merged(part);
    }
  }

 private:
  /// It is merged if most of it consists of whole other files.
  void leave_out_if_merged(std::uint32_t part) {
    const FileShape& whole = shapes_[part];
    std::vector<TrackShape> rest = whole.marks;
    std::vector<std::uint32_t> held;
    std::uint64_t steps = 0;
    for (const TrackShape& track : std::set(whole.marks.begin(), whole.marks.end())) {
      for (auto [found, end] = by_busiest_track_.equal_range(track); found != end; ++found) {
        const FileShape& other = shapes_[found->second];
        if (other.marks.size() >= whole.marks.size() || !std::ranges::includes(rest, other.marks)) continue;
        std::vector<TrackShape> left;
        std::ranges::set_difference(rest, other.marks, std::back_inserter(left));
        rest = std::move(left);
        held.push_back(found->second);
        steps += other.steps;
      }
    }
    if (held.size() > 1 && 2 * steps >= whole.steps && steps <= 2 * whole.steps)
      leave_out(part, "only merges other files, such as", std::ranges::min(held));
  }

  void leave_out(std::uint32_t part, std::string_view relation, std::uint32_t original) {
    draft_.merged.plan.parts[part].is_left_out = true;
    const auto name = [&](std::uint32_t one) {
      return draft_.parts[one]->recording.value_or(RecordingInfo()).file;
    };
    draft_.merged.warnings.add(
        "repeated_file", fmt::format("{} {} {}, and was left out", name(part), relation, name(original)));
  }

  CatalogDraft& draft_;
  std::vector<FileShape> shapes_;
  std::multimap<TrackShape, std::uint32_t> by_busiest_track_;
};

/// One file of a rank.
struct RankFile {
  Interval time = kEmptyHull;
  std::pair<std::int64_t, std::int64_t> order_and_pid{INT64_MAX, 0};  ///< Of its first thread.
  std::string host;
  std::uint32_t part = 0;

  bool is_of_same_process(const RankFile& other) const {
    return order_and_pid.second == other.order_and_pid.second && host == other.host;
  }
};

/// By rank and recording.
std::map<std::uint32_t, std::map<std::uint32_t, RankFile>> files_of_ranks(const CatalogDraft& draft) {
  std::map<std::uint32_t, std::map<std::uint32_t, RankFile>> ranks;
  for (const WriterCatalog& writer : draft.writers) {
    for (const auto& [info, part, first_lane, lane, sampled, layout] : writer.tracks) {
      const PartPlan& plan = draft.merged.plan.parts[part];
      if (layout.steps == 0 || plan.rank == kNone || plan.is_left_out || info.process == ProcessRef::none)
        continue;
      const ProcessInfo& process = writer.processes.at(static_cast<std::uint32_t>(info.process));
      if (!process.rank) continue;  // Such as the script that started the rank.
      RankFile& file = ranks[plan.rank][process.recording];
      // The focus leaves out absurd timestamps, and the profiler's own span.
      const Interval time = draft.parts[part]->focus.value_or(Interval{layout.begin, layout.end});
      file.time = hull_of(file.time, {shifted(time.begin, plan.shift), shifted(time.end, plan.shift)});
      file.host = process.host;
      file.part = part;
      if (info.kind == TrackKind::thread)
        file.order_and_pid = std::min(file.order_and_pid, {info.order, info.pid.value_or(0)});
    }
  }
  return ranks;
}

/// When each of the processes ran that had one rank in turn, earliest first.
std::vector<Interval> runs_among(const std::vector<const RankFile*>& files) {
  std::map<std::pair<std::int64_t, std::string_view>, Interval> by_process;
  for (const RankFile* file : files) {
    Interval& time =
        by_process.try_emplace({file->order_and_pid.second, file->host}, file->time).first->second;
    time = hull_of(time, file->time);
  }
  std::vector<Interval> runs;
  runs.reserve(by_process.size());
  for (const auto& [process, time] : by_process) runs.push_back(time);
  std::ranges::stable_sort(runs, {}, &Interval::begin);
  return runs;
}

/// The run that overlaps `time` most, or else lies nearest.
std::uint32_t nearest_run(const std::vector<Interval>& runs, Interval time) {
  const auto shared = [&](Interval run) {
    return std::min(run.end, time.end) - std::max(run.begin, time.begin);
  };
  return static_cast<std::uint32_t>(std::ranges::max_element(runs, {}, shared) - runs.begin());
}

/// "2", "2 and 5 to 7".
std::string listed(const std::vector<std::pair<std::uint32_t, std::uint32_t>>& ranges) {
  constexpr std::size_t kMostListed = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(ranges.size(), kMostListed); ++i) {
    const auto [first, last] = ranges[i];
    text += fmt::format("{}{}", i == 0 ? "" : i + 1 == ranges.size() ? " and " : ", ", first);
    if (last > first) text += fmt::format(" to {}", last);
  }
  return ranges.size() > kMostListed ? text + " and more" : text;
}

}  // namespace

void leave_out_repeated_files(CatalogDraft& draft) {
  if (draft.parts.size() > 1) RepeatFinder(draft).leave_out_repeats();
}

void warn_of_missing_ranks(CatalogDraft& draft) {
  std::set<std::uint32_t> present;
  std::uint32_t expected = 0;
  for (const PartReport* part : draft.parts) {
    if (!part->recording || draft.is_left_out(part->part)) continue;
    const RecordingInfo& recording = *part->recording;
    if (!recording.rank && recording.several_ranks.empty()) continue;
    if (recording.rank) present.insert(*recording.rank);
    present.insert(recording.several_ranks.begin(), recording.several_ranks.end());
    expected = std::max(expected, recording.ranks_in_job.value_or(0));
  }
  // Another source may hold the ranks that have no file.
  for (const WriterCatalog& writer : draft.writers) {
    for (const DefinedTrack& track : writer.tracks) {
      if (draft.parts.back()->source == 0 || track.layout.steps == 0 ||
          track.info.process == ProcessRef::none)
        continue;
      if (const auto rank = writer.processes.at(static_cast<std::uint32_t>(track.info.process)).rank)
        present.insert(*rank);
    }
  }
  const bool is_alone = present.size() == 1;
  present.erase(present.lower_bound(expected), present.end());
  const std::uint64_t count = expected - present.size();
  present.insert(expected);
  std::vector<std::pair<std::uint32_t, std::uint32_t>> missing;
  for (std::uint32_t next = 0; const std::uint32_t rank : present) {
    if (rank > next) missing.emplace_back(next, rank - 1);
    next = rank + 1;
  }
  draft.merged.warnings.add(
      is_alone ? WarningKind("lone_rank") : WarningKind("missing_ranks"),
      fmt::format("the job had {} ranks, but there is no file of rank {}", expected, listed(missing)), count);
}

Recordings::Recordings(CatalogDraft& draft) {
  const auto ranks = files_of_ranks(draft);
  std::vector<Interval> runs;  // As the rank with most of them saw them.
  for (const auto& [rank, files] : ranks) {
    std::vector<std::vector<const RankFile*>> replicas;
    for (const auto& [recording, file] : files) {
      const RankFile& own = file;
      const auto is_own = [&](const RankFile* other) { return own.is_of_same_process(*other); };
      const auto ran_beside = [&](const RankFile* other) {
        return overlap_of(own.time, other->time).length() > 0;
      };
      auto replica =
          std::ranges::find_if(replicas, [&](auto& one) { return std::ranges::any_of(one, is_own); });
      if (replica == replicas.end()) {
        replica =
            std::ranges::find_if(replicas, [&](auto& one) { return std::ranges::none_of(one, ran_beside); });
        if (replica != replicas.end()) {
          draft.merged.warnings.add(
              "several_runs", fmt::format("the files of rank {} are of several runs; the view opens on the "
                                          "last, and analyses explain it unless --from and --to name another",
                                          rank));
        }
      }
      if (replica == replicas.end()) {
        replica = replicas.emplace(replicas.end());
        if (replicas.size() > 1) {
          draft.merged.warnings.add("replicas",
                                    fmt::format("several processes ran as rank {} at once; all but the "
                                                "first are numbered after the last rank",
                                                rank));
        }
      }
      places_[{rank, recording}] = {static_cast<std::uint32_t>(replica - replicas.begin()),
                                    static_cast<std::uint32_t>(replica->size())};
      replica->push_back(&own);
    }
    for (const auto& replica : replicas) {
      if (std::vector<Interval> own = runs_among(replica); own.size() > runs.size()) runs = std::move(own);
    }
  }
  if (runs.size() < 2) return;
  Interval last_run = kEmptyHull;
  for (const auto& [rank, files] : ranks) {
    for (const auto& [recording, file] : files) {
      const std::uint32_t run = draft.merged.plan.parts[file.part].run = nearest_run(runs, file.time);
      if (run + 1 == runs.size()) last_run = hull_of(last_run, file.time);
    }
  }
  draft.merged.focus = last_run != kEmptyHull ? last_run : runs.back();
}

Recordings::Place Recordings::of(const ProcessInfo& process) const {
  const auto found = process.rank ? places_.find({*process.rank, process.recording}) : places_.end();
  return found == places_.end() ? Place() : found->second;
}

}  // namespace rankscope
