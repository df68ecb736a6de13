#include "server/import/digests.h"

namespace rankscope {

PartDigests::PartDigests(SpillFiles& files, std::span<const DigestedPiece> pieces)
    : files_(&files), pieces_(pieces) {
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    const std::size_t first_missing = piece + pieces[piece].stripes.size / sizeof(Extent) * pieces.size();
    count_ = piece == 0 ? first_missing : std::min(count_, first_missing);
  }
}

void PartDigests::hand_attributes_to(AttributeWriter& writer) {
  for (const DigestedPiece& piece : pieces_)
    first_attributes_.push_back(writer.adopt(files_->array<Extent>(piece.attribute_chunks)));
}

Digest PartDigests::stripe(std::size_t number) const {
  const std::size_t piece = number % pieces_.size();
  return {files_->read(files_->array<Extent>(pieces_[piece].stripes)[number / pieces_.size()]),
          first_attributes_[piece]};
}

}  // namespace rankscope
