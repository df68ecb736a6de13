#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "server/formats/mpe/log_file.h"

namespace rankscope::mpe {

struct Clog2Preamble {
  std::uint64_t block_bytes = 0;
  std::uint64_t blocks_end = LogFile::kNoEnd;
  std::int64_t first_user_event = 0;  ///< Events below it belong to MPI's states.
};

/// Throws for other versions than 2.44, and for the file of one rank that was never merged.
Clog2Preamble read_clog2_preamble(LogFile& file);

enum class RecordType : std::uint32_t {
  end_of_log,
  end_of_block,
  state_definition,
  event_definition,
  constant,
  bare_event,
  cargo_event,
  message,
  collective,
  communicator,
  source_location,
  clock_shift,
};

struct Clog2Record {
  std::uint64_t offset = 0;
  Time time = 0;
  std::int32_t communicator = 0;
  std::int32_t rank = 0;  ///< In the communicator.
  std::int32_t thread = 0;
  RecordType type = RecordType::end_of_log;
  std::string_view body;  ///< As long as its type says.

  std::int32_t word(std::size_t index) const { return number_at<std::int32_t>(body, 4 * index); }
};

/// Visits the records in order. Damage costs the rest of its block, and is passed to `on_damage`.
void scan_clog2(LogFile& file, const Clog2Preamble& preamble,
                const std::function<void(const Clog2Record&)>& visit,
                const std::function<void(const Damage&)>& on_damage);
/// After a preview's scan, visits the intact records of as many bytes at the log's end, unless it is
/// compressed.
void scan_clog2_tail(LogFile& file, const Clog2Preamble& preamble,
                     const std::function<void(const Clog2Record&)>& visit);

}  // namespace rankscope::mpe
