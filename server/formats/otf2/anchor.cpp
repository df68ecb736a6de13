#include "server/formats/otf2/anchor.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "common/error.h"
#include "common/system.h"
#include "server/base/mapped_file.h"
#include "server/formats/otf2/bytes.h"

namespace rankscope::otf2 {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".otf2";
constexpr std::string_view kMagic{"OTF2\0", 5};

// Offsets of the anchor's fields.
constexpr std::size_t kMagicAt = 2;
constexpr std::size_t kAnchorFormatAt = 7;
constexpr std::size_t kEventChunkSizeAt = 12;
constexpr std::size_t kDefinitionChunkSizeAt = 20;
constexpr std::size_t kSubstrateAt = 28;
constexpr std::size_t kCompressionAt = 29;
constexpr std::size_t kTextsAt = 46;

enum Substrate : char { kPosix = 1, kSion = 2, kNoSubstrate = 3 };
enum Compression : char { kUncompressed = 1, kZlib = 2 };

fs::path anchor_beside(fs::path folder) { return folder += kExtension; }

/// An anchor that is cut within its magic bytes is known by its name alone.
bool looks_like_anchor(const fs::path& path) {
  if (!is_file(path)) return false;
  std::array<char, kMagicAt + kMagic.size()> head{};
  if (!std::ifstream(path, std::ios::binary).read(head.data(), head.size())) {
    return path.extension() == kExtension;
  }
  return std::string_view(head.data(), head.size()).ends_with(kMagic);
}

/// Whether a folder holds the events of a run that was killed before it wrote its anchor.
bool lacks_anchor(const fs::path& folder) {
  return is_file(folder / "0.evt") && !is_file(anchor_beside(folder));
}

std::optional<fs::path> anchor_in_folder(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kExtension && looks_like_anchor(entry)) found.push_back(entry);
  }
  if (found.size() > 1) {
    fail(ErrorCode::bad_request, "{} holds {} OTF2 archives; name one, such as {}", folder.string(),
         found.size(), std::ranges::min(found).string());
  }
  if (!found.empty()) return found.front();
  if (lacks_anchor(folder / "traces")) return anchor_beside(folder / "traces");
  return std::nullopt;
}

/// The anchor that a path leads to. It may be missing.
std::optional<fs::path> anchor_for(fs::path path) {
  if (looks_like_anchor(path)) return path;
  if (auto inside = anchor_in_folder(path)) return inside;
  if (!path.has_filename()) path = path.parent_path();
  if (is_file(path)) {
    if (path.extension() != ".def" && path.extension() != ".evt") return std::nullopt;
    const bool of_location = is_file(fs::path(path).replace_extension(".evt"));
    path = of_location ? path.parent_path() : path.replace_extension();
  }
  if (looks_like_anchor(anchor_beside(path)) || lacks_anchor(path)) return anchor_beside(path);
  return std::nullopt;
}

[[noreturn]] void fail_anchor(const MappedFile& file, std::size_t offset) {
  fail(ErrorCode::corrupt, "the OTF2 anchor {} is cut or damaged at byte {}; copy it again from the run",
       file.path(), offset);
}

/// The offset after `count` zero-terminated texts.
std::size_t skip_texts(const MappedFile& file, std::size_t offset, std::uint64_t count) {
  for (; count > 0; --count) {
    const std::size_t end = file.bytes().find('\0', offset);
    if (end == std::string_view::npos) fail_anchor(file, offset);
    offset = end + 1;
  }
  return offset;
}

/// libotf2 trusts the number of properties.
void check_texts(const MappedFile& file) {
  const std::string_view bytes = file.bytes();
  const std::size_t offset = skip_texts(file, kTextsAt, 3);  // Machine, creator, description.
  if (bytes[kAnchorFormatAt] < 2) return;
  if (bytes.size() - offset < sizeof(std::uint32_t)) fail_anchor(file, offset);
  const std::uint64_t properties = number_in<std::uint32_t>(bytes, offset);
  skip_texts(file, offset + sizeof(std::uint32_t), 2 * properties);
}

std::uint64_t chunk_size_at(const MappedFile& file, std::size_t offset) {
  const auto size = number_in<std::uint64_t>(file.bytes(), offset);
  if (size < (256U << 10) || size > (16U << 20)) fail_anchor(file, offset);
  return size;
}

void check_storage(const MappedFile& file) {
  const char substrate = file.bytes()[kSubstrateAt];
  const char compression = file.bytes()[kCompressionAt];
  if (substrate == kNoSubstrate) {
    fail(ErrorCode::unsupported, "{} was recorded with the OTF2 substrate NONE, which keeps no events",
         file.path());
  }
  if (compression == kZlib) {
    fail(ErrorCode::unsupported, "{} is compressed, which libotf2 cannot read; record it without compression",
         file.path());
  }
  if (substrate != kPosix && substrate != kSion) fail_anchor(file, kSubstrateAt);
  if (compression != kUncompressed) fail_anchor(file, kCompressionAt);
}

Anchor read_anchor(fs::path path) {
  if (!is_file(path)) {
    fail(ErrorCode::not_found,
         "the OTF2 anchor {} is missing; it is written when the traced program ends, so let the run finish",
         path.string());
  }
  // The other files lie beside the anchor itself, not beside a link to it.
  if (fs::is_symlink(path) && !is_file(fs::path(path).replace_extension(".def"))) path = fs::canonical(path);
  if (path.extension() != kExtension) {
    fail(ErrorCode::unsupported, "{} is an OTF2 anchor; give it back its name NAME.otf2, beside NAME.def",
         path.string());
  }
  const MappedFile file(path);
  if (!starts_as_chunk(file.bytes())) fail_anchor(file, 0);
  if (file.bytes().size() < kTextsAt) fail_anchor(file, file.bytes().size());
  check_texts(file);
  check_storage(file);
  return {.path = file.path(),
          .folder = path.replace_extension(),
          .creator = file.bytes().data() + skip_texts(file, kTextsAt, 1),
          .event_chunk_size = chunk_size_at(file, kEventChunkSizeAt),
          .definition_chunk_size = chunk_size_at(file, kDefinitionChunkSizeAt),
          .uses_sion = file.bytes()[kSubstrateAt] == kSion};
}

}  // namespace

std::string Anchor::events_of(std::uint64_t location) const {
  return fmt::format("{}/{}.evt", folder, location);
}

std::string Anchor::definitions_of(std::uint64_t location) const {
  return fmt::format("{}/{}.def", folder, location);
}

std::optional<Anchor> find_anchor(const std::vector<std::string>& paths) {
  const auto anchor = anchor_for(paths.front());
  if (!anchor) return std::nullopt;
  for (std::size_t i = 1; i < paths.size(); ++i) {
    if (anchor_for(paths[i]) == anchor) continue;
    fail(ErrorCode::bad_request,
         "the OTF2 archive {} is a whole trace and cannot be joined with {}; name one", anchor->string(),
         paths[i]);
  }
  return read_anchor(*anchor);
}

}  // namespace rankscope::otf2
