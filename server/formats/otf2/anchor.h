#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace rankscope::otf2 {

/// What the anchor file, NAME.otf2, says of an archive, and where the other files lie.
struct Anchor {
  std::string path;
  std::string folder;  ///< NAME, which holds the files of the locations.
  std::string creator;
  std::uint64_t event_chunk_size = 0;
  std::uint64_t definition_chunk_size = 0;
  /// The locations share SIONlib containers, which only the library can look into.
  bool uses_sion = false;

  auto fields() {
    return std::tie(path, folder, creator, event_chunk_size, definition_chunk_size, uses_sion);
  }
  std::string global_definitions() const { return folder + ".def"; }
  std::string events_of(std::uint64_t location) const;
  std::string definitions_of(std::uint64_t location) const;
};

/// The anchor that `paths` lead to: each is the anchor, the folder around it, NAME or NAME.def beside it, or
/// a file in NAME. Nothing if none does. Throws if the anchor is damaged or missing, or the paths name more
/// than one trace.
std::optional<Anchor> find_anchor(const std::vector<std::string>& paths);

}  // namespace rankscope::otf2
