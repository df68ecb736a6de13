#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/model/reader.h"

namespace rankscope {

/// The paths that a user named in one format, and their reader.
struct NamedSource {
  std::vector<std::string> paths;
  std::unique_ptr<Reader> reader;
};

/// A trace of sources in different formats. Its parts are those of the first source, then of the second, and
/// so on. The import keeps their ids and clocks apart.
class CombinedReader final : public Reader {
 public:
  /// `strays` are the named paths that are no trace. Throws if a source cannot be combined with others.
  CombinedReader(std::vector<NamedSource> sources, std::vector<std::string> strays);

  /// Such as "chrome+otf2".
  std::string format() const override;
  std::vector<std::string> source_files() const override;
  std::vector<std::string> skipped_files() const override;
  std::vector<std::uint64_t> part_sizes() override;
  void read(std::size_t part, TraceSink& sink) const override;

  bool is_packed(std::size_t part) const override;
  void unpack_part(std::size_t part, ParserSink& sink) const override;
  Division division(std::size_t part, std::uint32_t workers) const override;
  void digest(std::size_t part, Piece piece, DigestSink& sink) const override;
  bool can_preview(std::size_t part) const override;

  const std::vector<NamedSource>& sources() const { return sources_; }
  /// Requires `part_sizes` to have been called.
  std::uint32_t source_of(std::size_t part) const;

 private:
  /// The reader that has a part, and its own number for it.
  std::pair<const Reader&, std::size_t> owner_of(std::size_t part) const;

  std::vector<NamedSource> sources_;
  std::vector<std::string> strays_;
  std::vector<std::size_t> first_parts_;  ///< By source.
};

/// Which source a part of any reader is of: 0, unless it combines several.
std::uint32_t source_of_part(const Reader& reader, std::size_t part);

}  // namespace rankscope
