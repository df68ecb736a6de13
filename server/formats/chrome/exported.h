#pragma once

#include <cstdint>
#include <string_view>

#include "server/formats/chrome/document.h"

/// rankscope's own exports. Their metadata says what each thing is, so nothing is inferred from names.
namespace rankscope::chrome {

// The names of their metadata events, beside `process_name` and `thread_name`.
inline constexpr std::string_view kTraceFacts = "trace_facts";
inline constexpr std::string_view kFunctionFacts = "function_facts";
inline constexpr std::string_view kCounterFacts = "counter_facts";
inline constexpr std::string_view kArrowFacts = "arrow_facts";
inline constexpr std::string_view kStackFacts = "stack_facts";
inline constexpr std::string_view kSampleFacts = "sample_facts";
inline constexpr std::string_view kCollectiveFacts = "collective_facts";

/// The pid of what has no process, and the tid of what has no track.
inline constexpr std::uint32_t kNoPid = INT32_MAX;
inline constexpr std::uint32_t kNoTid = 0;

/// Reads the events of a `document` whose header `has_facts`. `file` is its place among those of the trace.
void read_export(Document& document, std::size_t file, TraceSink& sink);

}  // namespace rankscope::chrome
