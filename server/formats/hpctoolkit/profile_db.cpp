#include "server/formats/hpctoolkit/profile_db.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"
#include "server/formats/hpctoolkit/v4_file.h"

namespace rankscope::hpctoolkit {
namespace {

/// "GPUSTREAM" is "stream".
std::string label_of(std::string_view kind) {
  return lower_case(kind.starts_with("GPU") ? kind.substr(3) : kind);
}

}  // namespace

ProfileDb::ProfileDb(const Database& database, KindNames kinds, TraceSink& sink)
    : form_(database.form), kinds_(std::move(kinds)), sink_(sink) {
  if (database.profiles.empty()) {
    sink.warn(
        "unnamed_track",
        fmt::format("there is no profile.db beside {}, so tracks have no rank or thread", database.tree));
    return;
  }
  try {
    open(database.profiles);
  } catch (const Error& error) {
    sink.warn("unnamed_track", error.what());
  }
}

void ProfileDb::open(const std::string& path) {
  if (form_ == Form::v4) {
    auto file = std::make_shared<const V4File>(path, "prof");
    profiles_ = file->main_array(0x28);
    profiles_.offset += 0x20;  // To each profile's pointer to its tuple.
    file_ = std::move(file);
  } else {
    auto file = std::make_shared<const BinaryFile>(path, std::endian::big);
    if (!file->has_text(0, "HPCPROF-profdb__")) file->refuse(0, "its header is not HPCToolkit's");
    profiles_ = {file->pointer(32), file->u32(18), 52};
    file_ = std::move(file);
  }
}

Line ProfileDb::identify(std::uint32_t profile) const {
  Line line;
  for (const Identifier& identifier : tuple(profile)) apply(identifier, line);
  if (line.track.kind == TrackKind::gpu) line.track.name.insert(0, "GPU ");
  if (line.track.name.empty() && !line.process.rank) {
    line.track.name = fmt::format("profile {}", profile);
    line.track.order = profile;
  }
  return line;
}

std::vector<ProfileDb::Identifier> ProfileDb::tuple(std::uint32_t profile) const {
  constexpr std::uint16_t kLongestTuple = 64;
  constexpr std::uint32_t kInterimKindMask = 0x3fff;
  if (!file_) return {};
  const BinaryFile& file = *file_;
  try {
    if (profile >= profiles_.count) file.refuse(profiles_.offset, "a traced profile is missing");
    const std::uint64_t start = file.pointer(profiles_[profile]);
    if (start == 0 || file.u16(start) > kLongestTuple) file.refuse(start, "a profile has no identifiers");
    std::vector<Identifier> identifiers(file.u16(start));
    const Array elements = form_ == Form::v4 ? Array{start + 8, 0, 16} : Array{start + 2, 0, 18};
    for (std::size_t index = 0; index < identifiers.size(); ++index) {
      const std::uint64_t at = elements[index];
      identifiers[index] = form_ == Form::v4 ? Identifier{file.u8(at), file.u32(at + 4), file.u64(at + 8)}
                                             : Identifier{file.u16(at) & kInterimKindMask, file.u64(at + 10),
                                                          file.u64(at + 2)};
    }
    return identifiers;
  } catch (const Error& error) {
    sink_.warn("unnamed_track", error.what());
    return {};
  }
}

void ProfileDb::apply(const Identifier& identifier, Line& line) const {
  const auto named = kinds_.find(identifier.kind);
  const std::string_view kind = named == kinds_.end() ? std::string_view("id") : named->second;
  if (kind == "CORE") return;
  if (kind == "NODE") {
    line.process.host = fmt::format("{:08x}", identifier.physical);
    line.process.key = fmt::format("{} {}", identifier.logical, line.process.host);
    return;
  }
  if (kind == "RANK" && identifier.logical <= INT32_MAX) {
    line.process.rank = identifier.logical;
    return;
  }
  TrackInfo& track = line.track;
  if (kind == "THREAD") track.thread = identifier.logical;
  if (kind.starts_with("GPU")) track.kind = TrackKind::gpu;
  if (kind == "GPUDEVICE" || (kind == "GPUCONTEXT" && !track.device))
    track.device = static_cast<std::uint16_t>(identifier.logical);
  track.name += fmt::format("{}{} {}", track.name.empty() ? "" : " ", label_of(kind), identifier.logical);
  constexpr std::uint64_t kIdsPerLevel = 1 << 20;
  track.order = static_cast<std::int64_t>(static_cast<std::uint64_t>(track.order) * kIdsPerLevel +
                                          std::min(identifier.logical, kIdsPerLevel - 1));
}

}  // namespace rankscope::hpctoolkit
