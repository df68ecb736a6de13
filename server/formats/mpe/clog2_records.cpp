#include "server/formats/mpe/clog2_records.h"

#include <array>

#include "common/error.h"
#include "server/formats/input/numbers.h"
#include "server/formats/mpe/names.h"

namespace rankscope::mpe {
namespace {

constexpr std::size_t kPreambleBytes = 1024;
constexpr std::size_t kRecordHeaderBytes = 24;
constexpr std::array<std::size_t, 12> kBodyBytes = {0, 0, 112, 104, 40, 8, 40, 24, 16, 48, 48, 8};

/// The preamble is NUL-terminated strings. Returns the `index`-th after `key`, or nothing.
std::string_view preamble_value(std::string_view preamble, std::string_view key, int index = 0) {
  std::size_t start = preamble.find(key);
  for (; index >= 0 && start != std::string_view::npos; --index) start = preamble.find('\0', start + 1);
  return start == std::string_view::npos ? std::string_view() : field_text(preamble.substr(start + 1));
}

/// The blocks end where the table of communicators begins.
std::uint64_t end_of_blocks(std::string_view preamble, std::uint64_t block_bytes) {
  const auto part = [&](int index) {
    return static_cast<std::uint64_t>(
        parse_integer(preamble_value(preamble, "commtable_fptr=", index)).value_or(0));
  };
  const std::uint64_t table = part(0) * part(1) + part(2);
  return table > kPreambleBytes && (table - kPreambleBytes) % block_bytes == 0 ? table : LogFile::kNoEnd;
}

/// Returns whether the log ends in this block.
bool scan_block(LogFile& file, const std::function<void(const Clog2Record&)>& visit) {
  for (;;) {
    Clog2Record record{.offset = file.offset()};
    const std::string_view header = file.bytes(kRecordHeaderBytes);
    record.time = time_of(number_at<double>(header, 0));
    record.communicator = number_at<std::int32_t>(header, 8);
    record.rank = number_at<std::int32_t>(header, 12);
    record.thread = number_at<std::int32_t>(header, 16);
    const auto type = number_at<std::uint32_t>(header, 20);
    if (type >= kBodyBytes.size()) file.damaged(record.offset, "a record is of no known type");
    record.type = RecordType{type};
    if (record.type <= RecordType::end_of_block) return record.type == RecordType::end_of_log;
    record.body = file.bytes(kBodyBytes[type]);
    visit(record);
  }
}

}  // namespace

Clog2Preamble read_clog2_preamble(LogFile& file) {
  constexpr std::int64_t kLeastBlock = 2 * kRecordHeaderBytes;
  const std::string_view text = file.bytes(kPreambleBytes);
  if (const std::string_view version = field_text(text.substr(0, 12)); version != "CLOG-02.44") {
    fail(ErrorCode::unsupported,
         "{} gives the version {}, and rankscope reads only CLOG-02.44; convert it with the clog2TOslog2 of "
         "the MPE that wrote it",
         file.place(0), version);
  }
  if (preamble_value(text, "is_finalzed=") == "FALSE") {
    fail(ErrorCode::unsupported,
         "{} is one rank's temporary CLOG2 file, which was never merged; let the program reach MPI_Finalize",
         file.path());
  }
  const std::int64_t block_bytes = parse_integer(preamble_value(text, "block_size=")).value_or(0);
  if (preamble_value(text, "is_big_endian=") != "TRUE" || block_bytes < kLeastBlock ||
      block_bytes > INT32_MAX) {
    file.damaged(0, "the preamble is not that of a merged log");
  }
  return {static_cast<std::uint64_t>(block_bytes), end_of_blocks(text, block_bytes),
          parse_integer(preamble_value(text, "user_eventID_start=")).value_or(0)};
}

void scan_clog2(LogFile& file, const Clog2Preamble& preamble,
                const std::function<void(const Clog2Record&)>& visit,
                const std::function<void(const Damage&)>& on_damage) {
  for (std::uint64_t begin = kPreambleBytes; begin < preamble.blocks_end; begin += preamble.block_bytes) {
    const std::uint64_t end = begin + preamble.block_bytes;
    try {
      file.enter(begin, end);
      file.report_progress();
      const bool log_ends = scan_block(file, visit);
      if (file.has_enough()) return;
      if (log_ends && (end == preamble.blocks_end || preamble.blocks_end == LogFile::kNoEnd)) return;
      if (log_ends) file.damaged(file.offset() - kRecordHeaderBytes, "the log seems to end early");
      if (end == preamble.blocks_end) file.damaged(file.offset(), "the log lacks its end");
    } catch (const Damage& damage) {
      on_damage(damage);
      if (damage.is_cut()) return;
    }
  }
}

void scan_clog2_tail(LogFile& file, const Clog2Preamble& preamble,
                     const std::function<void(const Clog2Record&)>& visit) {
  const std::uint64_t scanned = file.offset();
  const std::uint64_t end = std::min(preamble.blocks_end, file.plain_size().value_or(0));
  if (end <= scanned) return;
  const std::uint64_t first_block =
      (std::max(scanned, end - scanned) - kPreambleBytes) / preamble.block_bytes;
  for (std::uint64_t begin = kPreambleBytes + first_block * preamble.block_bytes; begin < end;
       begin += preamble.block_bytes) {
    file.surviving("damaged_block", "the rest of that block was left out", [&] {
      file.enter(begin, begin + preamble.block_bytes);
      scan_block(file, visit);
    });
  }
}

}  // namespace rankscope::mpe
