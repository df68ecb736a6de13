#include "server/store/source_records.h"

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
  const RawRecords raw{data_ + first * stride_, stride_, big_endian_, mask_, origin_};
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

void SourceRecords::prefetch() const { MappedFile::prefetch({data_, count_ * stride_}); }

}  // namespace rankscope
