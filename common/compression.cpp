#include "common/compression.h"

#include <zstd.h>

#include <memory>

#include "common/error.h"

namespace rankscope {
namespace {

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) fail(ErrorCode::corrupt, "bad zstd data: {}", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

std::string compress(std::string_view data, std::span<const std::size_t> breaks) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  checked(ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_and_parameters));
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1));
  checked(ZSTD_CCtx_setPledgedSrcSize(context.get(), data.size()));
  std::string frame(ZSTD_compressBound(data.size()) + 64 * breaks.size(), '\0');
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  ZSTD_inBuffer in{data.data(), 0, 0};
  for (const std::size_t offset : breaks) {
    in.size = offset;
    checked(ZSTD_compressStream2(context.get(), &out, &in, ZSTD_e_flush));
  }
  in.size = data.size();
  if (checked(ZSTD_compressStream2(context.get(), &out, &in, ZSTD_e_end)) != 0) {
    fail(ErrorCode::internal, "zstd needed more room than its bound");
  }
  frame.resize(out.pos);
  return frame;
}

std::string decompress(std::string_view frame, std::size_t most_bytes) {
  std::string data;
  decompress_into(data, frame, most_bytes);
  return data;
}

std::string_view decompress_into(std::string& buffer, std::string_view frame, std::size_t most_bytes) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    fail(ErrorCode::corrupt, "bad zstd data: it does not give its size");
  }
  if (size > most_bytes) {
    fail(ErrorCode::limit, "compressed data would grow to {} bytes; the limit is {}", size, most_bytes);
  }
  if (buffer.size() < size) buffer.resize(size);
  checked(ZSTD_decompressDCtx(context.get(), buffer.data(), size, frame.data(), frame.size()));
  return {buffer.data(), size};
}

}  // namespace rankscope
