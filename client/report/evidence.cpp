#include "client/report/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "client/lib/scope_words.h"
#include "client/lib/wire.h"
#include "client/output/diagnosis.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

constexpr std::size_t kMostEvidenceRows = 16;

/// With some of what comes before and after, without which a gap or a stall would fill the picture.
Interval with_surroundings(Interval stretch, Time clock_correction, const pb::Info& info) {
  if (!is_valid_time(stretch.begin) || !is_valid_time(stretch.end)) fail_protocol("a window is impossible");
  const Time margin = stretch.length() / 8 + 1 + std::clamp<Time>(clock_correction, 0, kTimeLimit / 2);
  const Interval shown{std::max(stretch.begin - margin, info.begin_ns()),
                       std::min(stretch.end + margin, info.end_ns())};
  return shown.begin < shown.end ? shown : stretch;
}

/// Whether a command that names it can be read, and pasted into a shell.
bool is_fit_for_command(const std::string& name) {
  constexpr std::size_t kLongest = 160;
  return !name.empty() && name.size() <= kLongest && printable(name) == name;
}

bool share_process(const TrackRow& left, const TrackRow& right) {
  return left.has("process") && right.has("process") && left.integer("process") == right.integer("process");
}

}  // namespace

bool is_known_from_sums(const FindingRow& finding, const Answer& diagnosis) {
  const auto record = diagnosis.record<tables::diagnose::kRecord>();
  return (finding.text("kind") == "load_imbalance" || finding.text("kind") == "straggler") &&
         finding.integer("example_from_ns") <= record["from_ns"].integer(0) &&
         finding.integer("example_to_ns") >= record["to_ns"].integer(0);
}

EvidenceView::EvidenceView(const Composer& out, const FindingRow& finding,
                           const std::vector<TrackRow>& tracks, Time clock_correction)
    : finding_(finding),
      tracks_(tracks),
      clock_correction_(clock_correction),
      stretch_{finding.integer("example_from_ns"), finding.integer("example_to_ns")},
      cause_(place_of(finding.integer("track"))) {
  if (finding.has("example_track")) waiter_ = place_of(finding.integer("example_track"));

  const std::vector<std::size_t> places = nearby_tracks();
  pb::Selection selection;
  for (const std::size_t place : places) {
    const auto track = static_cast<std::uint32_t>(tracks[place].integer("track"));
    if (selection.tracks().empty() || selection.tracks().rbegin()->last() + 1 != track)
      selection.add_tracks()->set_first(track);
    selection.mutable_tracks()->rbegin()->set_last(track);
  }
  rows_ = places.size();
  command_ = Words{"render"} +
             rounded_window_words(with_surroundings(stretch_, clock_correction, out.subject().info)) +
             (rows_ == tracks.size() ? out.subject().selection : words_of(selection));
  if (cause_ && rows_ > 1) command_.push_back(fmt::format("--mark={}", tracks[*cause_].integer("track")));
  if (finding.has("function") && is_fit_for_command(finding.text("function")))
    command_.push_back("--keep=" + finding.text("function"));
}

std::optional<std::size_t> EvidenceView::place_of(std::int64_t track) const {
  const auto found =
      std::ranges::find(tracks_, track, [](const TrackRow& row) { return row.integer("track"); });
  return found == tracks_.end() ? std::nullopt : std::optional<std::size_t>(found - tracks_.begin());
}

std::vector<std::size_t> EvidenceView::nearby_tracks() const {
  std::vector<std::size_t> working;  // Others have only annotations.
  for (std::size_t place = 0; place < tracks_.size(); ++place) {
    if (tracks_[place].integer("active_ns") > 0 || place == cause_ || place == waiter_)
      working.push_back(place);
  }
  if (working.size() <= kMostEvidenceRows) return working;
  constexpr std::size_t kAround = kMostEvidenceRows / 2;
  std::set<std::size_t> chosen;
  for (const std::size_t centre :
       {cause_.value_or(working.front()), waiter_.value_or(cause_.value_or(working.front()))}) {
    const auto at = static_cast<std::size_t>(std::ranges::lower_bound(working, centre) - working.begin());
    const std::size_t first = std::min(at - std::min(at, kAround / 2), working.size() - kAround);
    for (std::size_t next = first; next < first + kAround; ++next) chosen.insert(working[next]);
    std::size_t main_thread = centre;
    while (main_thread > 0 && share_process(tracks_[main_thread - 1], tracks_[centre])) --main_thread;
    chosen.insert(main_thread);
  }
  return {chosen.begin(), chosen.end()};
}

Text EvidenceView::caption(bool is_drawn) const {
  Text text =
      plain_text(fmt::format("The worst stretch is the {} from {} on.", readable_duration(stretch_.length()),
                             readable_duration(stretch_.begin)));
  const auto name = [&](std::string before, std::size_t place, std::string after) {
    text.insert(text.end(),
                {{std::move(before)}, name_text(tracks_[place].text("name")).front(), {std::move(after)}});
  };
  if (cause_ && rows_ > 1) {
    name(finding_.has("process") ? " The cause is on " : " An example is ", *cause_,
         is_drawn ? ", whose row is framed." : ".");
  }
  if (waiter_ && waiter_ != cause_) name(" Among those that lose time is ", *waiter_, ".");
  if (is_drawn && rows_ < tracks_.size())
    text.push_back(
        {fmt::format(" The picture has {} of the {}.", rows_, counted(std::ssize(tracks_), "track"))});
  if (clock_correction_ > stretch_.length() / 100) {  // Less would move a row by only a few pixels.
    const Text warning =
        prose(fmt::format(" The picture has the clocks as they were recorded, so its rows are out of line by "
                          "up to {}. A report with "
                          "`--align-clocks` lines them up.",
                          readable_duration(clock_correction_)));
    text.insert(text.end(), warning.begin(), warning.end());
  }
  return text;
}

}  // namespace rankscope::client
