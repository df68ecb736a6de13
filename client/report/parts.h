#pragma once

#include "client/report/composer.h"

/// The sections of a report. Each adds nothing if the trace has nothing for it.
namespace rankscope::client {

/// The bytes of PNG that the pictures may take. In base64 they are 2.6 MB together, and all text is bounded
/// too.
inline constexpr std::size_t kTimelineBytes = 450'000;
inline constexpr std::size_t kBytesOfAllEvidence = 960'000;
inline constexpr std::size_t kChartBytes = 135'000;  // There are four.

inline constexpr std::size_t kMostFindings = 8;

/// `diagnosis` is the answer to `command`, which asks for the account of each process.
void add_account(Composer& out, const Answer& diagnosis, const Words& command);
/// A bar for each process, or for some if there are many, among which is `culprit`.
void add_process_chart(Composer& out, const Answer& diagnosis, std::size_t most_bytes,
                       std::optional<std::int64_t> culprit = {});
void add_findings(Composer& out, const Answer& diagnosis, const Words& command);

/// `comparison` is the answer to `command`.
void add_changes(Composer& out, const pb::Info& baseline, const Answer& comparison, const Words& command);

void add_timeline(Composer& out);
void add_profile(Composer& out);
void add_iterations(Composer& out);
void add_communication(Composer& out);
void add_gpus(Composer& out);

}  // namespace rankscope::client
