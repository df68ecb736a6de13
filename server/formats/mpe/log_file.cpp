#include "server/formats/mpe/log_file.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"

namespace rankscope::mpe {
namespace {

constexpr std::uint64_t kBytesPerReport = 4 << 20;

}  // namespace

Time time_of(double seconds) {
  const double nanoseconds = std::floor(seconds * 1e9 + 0.5);
  return std::abs(nanoseconds) < static_cast<double>(kTimeLimit) ? static_cast<Time>(nanoseconds)
                                                                 : -kTimeLimit;
}

LogFile::LogFile(std::string path, TraceSink& sink) : path_(std::move(path)), sink_(sink) {
  stream_.emplace(path_, sink_);
}

void LogFile::enter(std::uint64_t begin, std::uint64_t end) {
  if (!stream_->compressed() && begin > stream_->file_size()) cut_short(stream_->file_size());
  if (begin < offset()) {
    stream_.emplace(path_, sink_);
    reported_offset_ = 0;
  }
  end_ = std::max(begin, end);
  while (offset() < begin) {
    if (stream_->skip(std::min(begin - offset(), kBytesPerReport)) == 0) cut_short(offset());
    report_progress();
  }
}

std::uint32_t LogFile::table_length() {
  const std::uint64_t start = offset();
  const auto length = next<std::uint32_t>();
  if (length > kLongestTable) damaged(start, fmt::format("a table claims {} entries", length));
  return length;
}

void LogFile::damaged(std::uint64_t offset, std::string_view problem) const {
  throw Damage(fmt::format("{} at {}", problem, place(offset)), false);
}

void LogFile::cut_short(std::uint64_t size) const {
  throw Damage(fmt::format("the file ends too soon, at {}", place(size)), true);
}

void LogFile::report_progress() {
  if (offset() - reported_offset_ < kBytesPerReport) return;
  reported_offset_ = offset();
  sink_.progress(progress_base_ + stream_->progress() / 2);
}

void LogFile::finish() {
  while (stream_->compressed() && !has_enough() && stream_->skip(kBytesPerReport) > 0) report_progress();
  stream_->report_damage(sink_);
  sink_.progress(1);
}

}  // namespace rankscope::mpe
