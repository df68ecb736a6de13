#include "server/formats/otf2/survey.h"

#include <array>

#include "server/base/mapped_file.h"
#include "server/formats/otf2/bytes.h"

namespace rankscope::otf2 {
namespace {

constexpr std::size_t kChunkHeaderSize = 18;
constexpr std::size_t kLastEventAt = 10;

/// A record is a type, a length and a body. In an event file a timestamp may precede it.
enum RecordType : std::uint8_t {
  kEndOfChunk = 0,
  kEndOfFile = 2,
  kFirstDefinition = 5,
  kTimestamp = 5,
  kAttributeList = 6,
  kFirstEvent = 10,
  kEnter = 12,
  kLeave = 13,
  kSend = 14,
  kIsend = 15,
  kIsendComplete = 16,
  kIrecvRequest = 17,
  kIrecv = 19,
  kRequestTest = 20,
  kRequestCancelled = 21,
  kCollectiveEnd = 23,
  kOmpFork = 24,
  kOmpTaskCreate = 28,
  kOmpTaskComplete = 30,
  kCollectiveRequest = 85,
  kCollectiveComplete = 86,
};

/// As a length, eight more bytes hold the length. As the size of a number, it is undefined and has no bytes.
constexpr std::uint8_t kEscape = 0xFF;

/// Such an event has no length but the size of its number.
bool is_one_number(std::uint8_t type) {
  return type == kEnter || type == kLeave || type == kIsendComplete || type == kIrecvRequest ||
         type == kRequestTest || type == kRequestCancelled || type == kOmpFork ||
         (type >= kOmpTaskCreate && type <= kOmpTaskComplete);
}

/// By type.
constexpr auto kUses = [] {
  std::array<std::uint8_t, 256> uses{};
  for (int type = kSend; type <= kCollectiveEnd; ++type) uses[type] = Survey::kMpi;
  for (const auto type :
       {kIsend, kIrecvRequest, kIrecv, kRequestCancelled, kCollectiveRequest, kCollectiveComplete})
    uses[type] = Survey::kMpi | Survey::kRequests;
  return uses;
}();

[[gnu::noinline]] void add_spike(std::vector<EventRange>& spikes, EventRange spike) {
  spikes.push_back(spike);
}

template <bool kOfEvents>
class Walk {
 public:
  /// The spikes lie elsewhere, so that all of a walk can stay in registers.
  explicit Walk(std::vector<EventRange>& spikes) : spikes_(spikes) {}

  Survey run(std::string_view file, std::uint64_t chunk_size) && {
    for (std::size_t start = 0;; start += chunk_size) {
      chunk_ = file.substr(start, chunk_size);
      const Ending ending = walk_chunk();
      if (ending == Ending::file) break;
      if (ending == Ending::chunk && chunk_.size() == chunk_size) continue;
      found_.damage_at = start + at_;
      break;
    }
    return std::move(found_);
  }

 private:
  enum class Ending { chunk, file, damage };

  std::size_t left() const { return chunk_.size() - at_; }
  std::uint8_t byte(std::size_t ahead) const { return chunk_[at_ + ahead]; }
  std::uint64_t number(std::size_t ahead) const { return number_in<std::uint64_t>(chunk_, at_ + ahead); }

  Ending walk_chunk() {
    at_ = 0;
    if (left() < kChunkHeaderSize || !starts_as_chunk(chunk_)) return Ending::damage;
    const std::uint64_t promised = kOfEvents ? number(kLastEventAt) : 0;
    at_ = kChunkHeaderSize;
    while (step_over_record()) {
    }
    if (left() == 0 || found_.records < promised) return Ending::damage;
    if (byte(0) == kEndOfChunk) {
      return chunk_.find_first_not_of('\0', at_) == std::string_view::npos ? Ending::chunk : Ending::damage;
    }
    return chunk_.substr(at_).starts_with("\x02\x01") ? Ending::file : Ending::damage;
  }

  /// False at anything but a whole record.
  bool step_over_record() {
    __builtin_prefetch(chunk_.data() + at_ + 2048);  // The processor's own guesses end at each page.
    if (kOfEvents && left() > 8 && byte(0) == kTimestamp) {
      note_time(number(1));
      at_ += 9;
    }
    if (left() < 2) return false;
    const std::uint8_t type = byte(0);
    const bool counts = type >= (kOfEvents ? kFirstEvent : kFirstDefinition);
    if (!counts && type != kAttributeList) return false;

    std::size_t head = 2;
    std::uint64_t length = byte(1);
    if (length == kEscape) [[unlikely]] {
      const bool undefined = kOfEvents && is_one_number(type);
      if (!undefined) head += 8;
      if (left() < head) return false;
      length = undefined ? 0 : number(2);
    }
    if (length > left() - head) return false;
    at_ += head + length;
    found_.records += counts ? 1 : 0;
    found_.uses |= kUses[type];
    return true;
  }

  void note_time(std::uint64_t ticks) {
    if (ticks < latest_ && ticks >= before_latest_) [[unlikely]] {
      add_spike(spikes_, {first_at_latest_, found_.records});
    } else {
      before_latest_ = latest_;
    }
    latest_ = ticks;
    first_at_latest_ = found_.records + 1;
  }

  std::vector<EventRange>& spikes_;
  std::string_view chunk_;
  std::size_t at_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t before_latest_ = 0;
  std::uint64_t first_at_latest_ = 0;
  Survey found_;
};

}  // namespace

[[gnu::flatten]] Survey survey(const std::string& path, FileKind kind, std::uint64_t chunk_size,
                               double fraction) {
  const MappedFile file(path);
  const auto wanted = static_cast<std::size_t>(fraction * static_cast<double>(file.bytes().size()));
  std::vector<EventRange> spikes;
  const std::string_view bytes = file.bytes().substr(0, wanted);
  Survey found = kind == FileKind::events ? Walk<true>(spikes).run(bytes, chunk_size)
                                          : Walk<false>(spikes).run(bytes, chunk_size);
  found.spikes = std::move(spikes);
  return found;
}

}  // namespace rankscope::otf2
