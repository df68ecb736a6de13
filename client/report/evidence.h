#pragma once

#include "client/report/composer.h"

namespace rankscope::client {

using FindingRow = Answer::Row<tables::diagnose::kFindings>;
using TrackRow = Answer::Row<tables::kTracks>;

/// Such imbalance is known from sums alone. It has no worst stretch, and a timeline would not show it.
bool is_known_from_sums(const FindingRow& finding, const Answer& diagnosis);

/// The stretch of the timeline that shows a finding, on so few tracks that each has its name.
class EvidenceView {
 public:
  /// `tracks` are the report's, by number. Both they and `finding` must outlive this. The finding's times are
  /// on clocks that were corrected by up to `clock_correction`, and the picture's are not.
  EvidenceView(const Composer& out, const FindingRow& finding, const std::vector<TrackRow>& tracks,
               Time clock_correction);

  const Words& command() const { return command_; }
  std::size_t rows() const { return rows_; }
  Text caption(bool is_drawn) const;

 private:
  std::optional<std::size_t> place_of(std::int64_t track) const;
  /// The places of the tracks to show, in order.
  std::vector<std::size_t> nearby_tracks() const;

  const FindingRow& finding_;
  const std::vector<TrackRow>& tracks_;
  Time clock_correction_;
  Interval stretch_;
  std::optional<std::size_t> cause_;  // Places in `tracks_`.
  std::optional<std::size_t> waiter_;
  Words command_;
  std::size_t rows_ = 0;
};

}  // namespace rankscope::client
