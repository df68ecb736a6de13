#include "server/store/attributes.h"

#include <algorithm>

#include "common/compression.h"
#include "server/base/pack.h"
#include "server/store/trace.h"

namespace rankscope {
namespace {

constexpr std::size_t kAttributeChunkBytes = std::size_t{128} << 10;
constexpr std::size_t kRecentChunks = 16;

}  // namespace

std::uint64_t AttributeWriter::add(std::string_view json) {
  const std::uint64_t reference = std::uint64_t{chunks_.size()} << 32 | chunk_.size();
  packing::put(chunk_, static_cast<std::uint32_t>(json.size()));
  chunk_ += json;
  if (chunk_.size() >= kAttributeChunkBytes) flush();
  return reference;
}

void AttributeWriter::flush() {
  chunks_.push_back(file_.append(compress(chunk_)));
  chunk_.clear();
}

std::uint64_t AttributeWriter::adopt(std::span<const Extent> chunks) {
  if (!chunk_.empty()) flush();
  const std::uint64_t first = std::uint64_t{chunks_.size()} << 32;
  chunks_.insert(chunks_.end(), chunks.begin(), chunks.end());
  return first;
}

std::vector<Extent> AttributeWriter::take_chunks() {
  if (!chunk_.empty()) flush();
  return std::move(chunks_);
}

std::string_view AttributeReader::get(std::uint32_t writer, std::uint64_t reference) {
  const std::uint64_t key = std::uint64_t{writer} << 32 | reference >> 32;
  auto found = std::ranges::find(recent_, key, &Chunk::key);
  if (found == recent_.end()) {
    const Extent extent = trace_.array<Extent>(trace_.writer(writer).attribute_chunks)[reference >> 32];
    std::string text = decompress(trace_.read(extent), 2 * kMaxAttributeBytes);
    if (recent_.size() == kRecentChunks) recent_.pop_back();
    found = recent_.insert(recent_.end(), {key, std::move(text)});
  }
  std::rotate(recent_.begin(), found, found + 1);
  std::string_view text = recent_.front().text;
  text.remove_prefix(std::min<std::size_t>(reference & UINT32_MAX, text.size()));
  std::uint32_t size = 0;
  packing::get(text, size);
  return text.substr(0, size);
}

}  // namespace rankscope
