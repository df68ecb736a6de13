#include "server/store/source_records.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "common/error.h"
#include "server/store/record_times.h"

namespace rankscope {

RecordIds::RecordIds(std::span<const RecordId> ids, std::uint32_t context_count) : all_(ids) {
  const std::uint64_t highest = ids.empty() ? 0 : ids.back().id;
  dense_.assign(std::min<std::uint64_t>(highest, 65536 + 64 * ids.size()) + 1, kNone);
  dense_[0] = kIdle;
  for (const auto [id, context] : ids) {
    if (context >= context_count) inconsistent_store();
    if (id < dense_.size()) dense_[id] = context;
  }
}

ContextId RecordIds::find_sparse(std::uint32_t id) const {
  const auto found =
      std::partition_point(all_.begin(), all_.end(), [&](RecordId entry) { return entry.id < id; });
  return found != all_.end() && found->id == id ? found->context : kNone;
}

OpenSource::OpenSource(const std::string& path, bool keep_descriptor)
    : mapped_(path),
      descriptor_(keep_descriptor ? open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1) {}

OpenSource::~OpenSource() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool OpenSource::read(std::string_view part, char* out) const {
  return descriptor_ >= 0 &&
         pread(descriptor_, out, part.size(), part.data() - bytes().data()) == std::ssize(part);
}

SourceRecords::SourceRecords(const RecordSource& source, std::string_view file, std::uint64_t offset,
                             std::uint64_t count)
    : count_(count),
      stride_(source.record_size),
      mask_(source.time_mask),
      origin_(source.origin_ticks),
      ns_per_tick_(source.ns_per_tick),
      big_endian_(source.big_endian) {
  if (stride_ < 12 || offset > file.size() || count > (file.size() - offset) / stride_) {
    fail(ErrorCode::corrupt, "the records at byte {} of {} run past its end", offset, source.file.path);
  }
  data_ = file.data() + offset;
}

void SourceRecords::decode(std::uint64_t first, Time earliest, Time latest, const RecordIds& ids,
                           StepBlock& block) const {
  if (earliest > latest) inconsistent_store();
  block.previous = first == 0 ? kIdle : ids.context(id(first - 1));
  const RawRecords raw{address(first), stride_, big_endian_, mask_, origin_};
  std::size_t i = ns_per_tick_ != 1 ? 0
                                    : unpack_leading_records(raw, block.size, {earliest, latest},
                                                             block.times.data(), block.contexts.data());
  for (Time now = i == 0 ? earliest : block.times[i - 1]; i < block.size; ++i) {
    now = std::max(now, std::min(time(first + i), latest));
    block.times[i] = now;
    block.contexts[i] = id(first + i);
  }
  const RecordIds::View contexts = ids.view();
  for (ContextId& context : std::span(block.contexts).first(block.size)) {
    const ContextId found = contexts.find(context);
    context = found == kNone ? kIdle : found;
  }
  block.times[block.size] = latest;
  if (first + block.size == count_) block.contexts[block.size - 1] = kIdle;
}

void SourceRecords::decode_changes(std::uint64_t first, Time earliest, Time latest, const RecordIds& ids,
                                   StepBlock& block) const {
  if (earliest > latest) inconsistent_store();
  const SourceRecords own = *this;  // No store to the block can change a copy, so it stays in registers.
  const bool ends_track = first + block.size == count_;
  const char* record = address(first);
  std::array<const char*, kBlockSteps> changed;
  std::size_t count = 0;
  std::uint32_t before = ~id_bytes(record);
#pragma GCC unroll 4
  for (std::uint32_t left = block.size - (ends_track ? 1 : 0); left > 0; --left, record += own.stride_) {
    changed[count] = record;
    count += static_cast<std::size_t>(std::exchange(before, id_bytes(record)) != id_bytes(record));
  }

  // Several ids may stand for one context.
  const RecordIds::View contexts = ids.view();
  ContextId previous = kNone;
  Time now = earliest;
  std::size_t kept = 0;
  const auto add = [&](const char* change, ContextId context) {
    block.times[kept] = now = std::max(now, std::min(own.time_in(change), latest));
    block.contexts[kept] = context;
    kept += static_cast<std::size_t>(std::exchange(previous, context) != context);
  };
  for (const char* change : std::span(changed).first(count)) {
    const ContextId found = contexts.find(own.id_in(change));
    add(change, found == kNone ? kIdle : found);
  }
  if (ends_track) add(record, kIdle);
  block.previous = first == 0 ? kIdle : ids.context(id(first - 1));
  block.times[kept] = latest;
  block.size = static_cast<std::uint32_t>(kept);
}

std::uint64_t SourceRecords::count_sound(std::uint64_t first, Interval bounds, const RecordIds& ids) const {
  if (ns_per_tick_ != 1) return 0;
  std::array<Time, kBlockSteps> times;
  std::array<std::uint32_t, kBlockSteps> found;
  const RawRecords raw{data_ + first * stride_, stride_, big_endian_, mask_, origin_};
  const std::size_t count = unpack_leading_records(raw, std::min<std::uint64_t>(kBlockSteps, count_ - first),
                                                   bounds, times.data(), found.data());
  const RecordIds::View contexts = ids.view();
  return std::find_if(found.data(), found.data() + count,
                      [&](std::uint32_t id) { return contexts.find(id) == kNone; }) -
         found.data();
}

void SourceRecords::hold(std::uint64_t first, std::uint64_t end, const OpenSource& file,
                         std::span<char> buffer) {
  const std::string_view part(data_ + first * stride_, (end - first) * stride_);
  held_ = buffer.data();
  held_first_ = first;
  held_count_ = part.size() <= buffer.size() && file.read(part, buffer.data()) ? end - first : 0;
}

}  // namespace rankscope
