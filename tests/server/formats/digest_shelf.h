#pragma once

#include <functional>
#include <map>
#include <utility>

#include "server/model/reader.h"

namespace rankscope::testing {

/// Keeps the digests of all pieces, and gives them back.
class DigestShelf final : public DigestSink {
 public:
  DigestShelf(std::uint32_t pieces, std::uint64_t stripe_bytes,
              const std::function<void(Piece, DigestSink&)>& digest_piece)
      : pieces_(pieces) {
    for (std::uint32_t piece = 0; piece < pieces; ++piece) {
      next_ = piece;
      digest_piece({piece, pieces, stripe_bytes}, *this);
    }
  }

  AttributesRef attributes(std::string_view json) override {
    attributes_.emplace_back(json);
    return AttributesRef{attributes_.size() - 1};
  }
  const std::string& text_of(AttributesRef stored) const {
    return attributes_.at(static_cast<std::size_t>(stored));
  }
  void progress(double /*fraction*/) override {}
  void add_digest(std::string_view bytes) override {
    stripes_[std::exchange(next_, next_ + pieces_)] = bytes;
  }
  std::size_t digest_count() const override {
    std::size_t count = 0;
    while (stripes_.contains(count)) ++count;
    return count;
  }
  Digest digest(std::size_t stripe) const override { return {stripes_.at(stripe)}; }

 private:
  std::uint32_t pieces_;
  std::size_t next_ = 0;
  std::map<std::size_t, std::string> stripes_;
  std::vector<std::string> attributes_;
};

}  // namespace rankscope::testing
