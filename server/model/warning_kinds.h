#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace rankscope {

/// Numbered as in the protocol.
enum class Severity : std::uint8_t {
  repair,    ///< Something odd was mended or passed over. Answers near it may differ from the run.
  note,      ///< Usual and harmless. Only `info` shows it.
  loss,      ///< A part of the run is missing.
  unpaired,  ///< Events lack their partners, so an explanation may be incomplete.
};

struct WarningFacts {
  std::string_view kind;
  Severity severity = Severity::repair;
};

/// Every kind of warning that an import or an export can give. Scripts see the names.
inline constexpr auto kWarningKinds = std::to_array<WarningFacts>({
    // Files.
    {"cut_file", Severity::loss},
    {"cut_short", Severity::loss},
    {"damaged_compression", Severity::loss},
    {"missing_ranks", Severity::loss},
    {"lone_rank", Severity::note},
    {"repeated_file"},
    {"replicas"},
    {"several_runs"},
    {"skipped_file"},
    {"trailing_bytes", Severity::loss},
    {"unreadable_file", Severity::loss},
    {"other_trace"},
    {"no_events"},
    {"no_samples"},
    {"time_unit"},
    {"damaged_index"},
    {"clock_aligned"},
    // Calls.
    {"absurd_sample"},
    {"attributes_too_long"},
    {"counter_not_finite"},
    {"end_without_begin"},
    {"kernel_length_false"},
    {"name_too_long"},
    {"negative_length"},
    {"overlapping_slot", Severity::note},
    {"samples_out_of_order"},
    {"slot_shortened", Severity::note},
    {"stack_too_deep"},
    {"time_out_of_range"},
    {"time_runs_backwards"},
    {"unclosed_slot"},
    {"unknown_context"},
    // Matching.
    {"backward_message"},
    {"launch_without_work", Severity::unpaired},
    {"unmatched_collective", Severity::unpaired},
    {"unmatched_flow", Severity::note},
    {"unmatched_link", Severity::unpaired},
    {"unmatched_receive", Severity::unpaired},
    {"unmatched_send", Severity::unpaired},
    {"unmatched_kernel", Severity::unpaired},
    // Chrome JSON.
    {"absurd_time"},
    {"bad_time"},
    {"bad_value"},
    {"damaged_event", Severity::loss},
    {"damaged_header", Severity::loss},
    {"negative_duration"},
    {"repaired_event"},
    {"skipped_phase"},
    {"skipped_samples"},
    {"skipped_system_trace"},
    {"unclosed_async"},
    {"unopened_async"},
    // HPCToolkit.
    {"cut_track", Severity::loss},
    {"damaged_table", Severity::loss},
    {"damaged_track", Severity::loss},
    {"damaged_tree", Severity::loss},
    {"unknown_procedure"},
    {"unknown_track"},
    {"unnamed_track"},
    // MPE.
    {"damaged_block", Severity::loss},
    {"damaged_frame", Severity::loss},
    {"damaged_node", Severity::loss},
    {"duplicate_thread"},
    {"unbegun_state"},
    {"unended_state"},
    {"unknown_drawable"},
    {"unknown_message"},
    {"unknown_rank"},
    {"unlisted_thread"},
    {"unmapped_line"},
    {"unnamed_type"},
    // Nsight Systems and rocprof.
    {"separate_clocks"},
    {"skipped_table", Severity::note},
    {"stale_export"},
    {"unfinished_database", Severity::loss},
    {"unfinished_request", Severity::unpaired},
    {"unknown_name"},
    {"unknown_peer", Severity::unpaired},
    // OTF2.
    {"calls_and_samples"},
    {"damaged_definitions", Severity::loss},
    {"damaged_events", Severity::loss},
    {"damaged_local_definitions", Severity::loss},
    {"leave_of_closed_call"},
    {"leave_of_other_region"},
    {"leave_of_outer_call"},
    {"leave_without_enter"},
    {"missing_events", Severity::loss},
    {"missing_local_definitions"},
    {"one_sided_transfer"},
    {"no_peer", Severity::note},
    {"time_out_of_order"},
    {"undefined_communicator"},
    {"undefined_context"},
    {"undefined_metric"},
    {"undefined_region"},
    {"unfinished_collective"},
    {"unknown_event"},
    // Paje.
    {"damaged_line", Severity::loss},
    {"destroyed_container"},
    {"empty_categories"},
    {"missing_field"},
    {"unclosed_state"},
    {"unknown_container"},
    {"unknown_type"},
    {"unmatched_pop"},
    {"unsupported_event"},
    // Perfetto and XPlane.
    {"profiler_message"},
    {"skipped_packet"},
    {"skipped_total", Severity::note},
    {"stray_byte", Severity::note},
    // Exports.
    {"attributes_left_out"},
    {"collective_left_out"},
    {"label_left_out"},
    {"marker_left_out"},
    {"message_left_out"},
    {"no_communication"},
    {"processes_renumbered"},
    {"tag_made_up"},
    {"track_left_out"},
    {"track_shortened"},
    {"wiring_left_out"},
});

/// A name from that table. Any other literal does not compile.
class WarningKind {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  consteval WarningKind(const char* name) : name_(kWarningKinds.at(place_of(name)).kind) {}
  /// For a kind that a store holds, which another release may have written. It must outlive the result.
  static constexpr WarningKind stored(std::string_view name) { return {name, 0}; }

  constexpr std::string_view name() const { return name_; }
  constexpr Severity severity() const {
    return place_of(name_) < kWarningKinds.size() ? kWarningKinds[place_of(name_)].severity
                                                  : Severity::repair;
  }

 private:
  constexpr WarningKind(std::string_view name, int /*unchecked*/) : name_(name) {}
  static constexpr std::size_t place_of(std::string_view name) {
    return std::ranges::find(kWarningKinds, name, &WarningFacts::kind) - kWarningKinds.begin();
  }

  std::string_view name_;
};

}  // namespace rankscope
