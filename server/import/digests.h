#pragma once

#include <functional>
#include <vector>

#include "server/import/spill_files.h"
#include "server/model/reader.h"
#include "server/store/attributes.h"

/// The stripes of a divided part, on their way from the threads that parsed them to those that read the part.
namespace rankscope {

/// Where a piece has left its work.
struct DigestedPiece {
  Extent stripes;           ///< Extents of the spill.
  Extent attribute_chunks;  ///< In the spill; Extents of the store.
};

/// Not thread-safe.
class PieceSink final : public DigestSink {
 public:
  struct Paths {
    std::string scratch_folder;
    std::string unpacked_file;
  };

  PieceSink(CheckedFileWriter& data, CheckedFileWriter& spill, Paths paths,
            std::function<void(double)> on_progress)
      : spill_(spill), attributes_(data), paths_(std::move(paths)), on_progress_(std::move(on_progress)) {}

  AttributesRef attributes(std::string_view json) override { return AttributesRef{attributes_.add(json)}; }
  void progress(double fraction) override { on_progress_(fraction); }
  std::string scratch_folder() const override { return paths_.scratch_folder; }
  std::string unpacked_file() const override { return paths_.unpacked_file; }
  void add_digest(std::string_view bytes) override { stripes_.push_back(spill_.append(bytes)); }
  DigestedPiece finish() { return {spill_.append(stripes_), spill_.append(attributes_.take_chunks())}; }

 private:
  CheckedFileWriter& spill_;
  AttributeWriter attributes_;
  Paths paths_;
  std::function<void(double)> on_progress_;
  std::vector<Extent> stripes_;
};

/// All pieces of one part. `files` must outlive it.
class PartDigests {
 public:
  PartDigests() = default;
  PartDigests(SpillFiles& files, std::span<const DigestedPiece> pieces);

  /// Call it once, before `stripe`.
  void hand_attributes_to(AttributeWriter& writer);
  /// Of the stripes from the first on, up to one that is missing.
  std::size_t count() const { return count_; }
  Digest stripe(std::size_t number) const;

 private:
  SpillFiles* files_ = nullptr;
  std::span<const DigestedPiece> pieces_;
  std::vector<std::uint64_t> first_attributes_;
  std::size_t count_ = 0;
};

}  // namespace rankscope
