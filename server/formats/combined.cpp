#include "server/formats/combined.h"

#include <algorithm>

#include "common/error.h"

namespace rankscope {

CombinedReader::CombinedReader(std::vector<NamedSource> sources, std::vector<std::string> strays)
    : sources_(std::move(sources)), strays_(std::move(strays)) {
  for (const auto& [paths, reader] : sources_) {
    // Its records are mapped where they lie, and a store has one table of their ids.
    if (reader->format() == "hpctoolkit" && sources_.size() > 1) {
      fail(
          ErrorCode::unsupported,
          "{} is an HPCToolkit database, which cannot be combined with other traces; open them one at a time",
          paths.front());
    }
  }
}

std::string CombinedReader::format() const {
  std::string formats;
  for (const NamedSource& source : sources_)
    formats += (formats.empty() ? "" : "+") + source.reader->format();
  return formats;
}

std::vector<std::string> CombinedReader::source_files() const {
  std::vector<std::string> files;
  for (const NamedSource& source : sources_)
    std::ranges::copy(source.reader->source_files(), std::back_inserter(files));
  return files;
}

std::vector<std::string> CombinedReader::skipped_files() const {
  std::vector<std::string> files = strays_;
  for (const NamedSource& source : sources_)
    std::ranges::copy(source.reader->skipped_files(), std::back_inserter(files));
  return files;
}

std::vector<std::uint64_t> CombinedReader::part_sizes() {
  std::vector<std::uint64_t> sizes;
  for (const NamedSource& source : sources_) {
    first_parts_.push_back(sizes.size());
    std::ranges::copy(source.reader->part_sizes(), std::back_inserter(sizes));
  }
  return sizes;
}

std::uint32_t CombinedReader::source_of(std::size_t part) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(first_parts_, part) - first_parts_.begin() - 1);
}

void CombinedReader::read(std::size_t part, TraceSink& sink) const {
  if (part == 0 && !strays_.empty()) {
    sink.warn("skipped_file", fmt::format("a file that is no trace was skipped (first {})", strays_.front()),
              strays_.size());
  }
  const auto [reader, own] = owner_of(part);
  reader.read(own, sink);
}

bool CombinedReader::is_packed(std::size_t part) const {
  const auto [reader, own] = owner_of(part);
  return reader.is_packed(own);
}

void CombinedReader::unpack_part(std::size_t part, ParserSink& sink) const {
  const auto [reader, own] = owner_of(part);
  reader.unpack_part(own, sink);
}

Division CombinedReader::division(std::size_t part, std::uint32_t workers) const {
  const auto [reader, own] = owner_of(part);
  return reader.division(own, workers);
}

void CombinedReader::digest(std::size_t part, Piece piece, DigestSink& sink) const {
  const auto [reader, own] = owner_of(part);
  reader.digest(own, piece, sink);
}

bool CombinedReader::can_preview(std::size_t part) const {
  const auto [reader, own] = owner_of(part);
  return reader.can_preview(own);
}

std::pair<const Reader&, std::size_t> CombinedReader::owner_of(std::size_t part) const {
  const std::uint32_t source = source_of(part);
  return {*sources_[source].reader, part - first_parts_[source]};
}

std::uint32_t source_of_part(const Reader& reader, std::size_t part) {
  const auto* combined = dynamic_cast<const CombinedReader*>(&reader);
  return combined != nullptr ? combined->source_of(part) : 0;
}

}  // namespace rankscope
