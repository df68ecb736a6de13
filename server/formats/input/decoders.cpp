#include <fmt/core.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "common/error.h"
#include "server/formats/input/byte_stream.h"

namespace rankscope {
namespace {

/// What gzip and zstd share: members follow one another, and the first damage ends the data.
class Decompressor : public ByteProducer {
 public:
  Decompressor(ByteStream input, std::string_view name, std::string& damage)
      : input_(std::move(input)), name_(name), damage_(damage) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  std::size_t produce(char* to, std::size_t room) final {
    while (!stopped_) {
      if (between_members_ && !skip_padding()) break;
      const std::string_view from = input_.window(kLongestHeader);
      const Step step = decode(from, to, room);
      input_.consume(step.consumed);
      between_members_ = step.member_ended;
      if (step.fault != nullptr) {
        stop(fmt::format("is damaged ({})", step.fault));
      } else if (from.empty() && step.produced == 0 && !step.member_ended) {
        stop("is cut short");
      }
      if (step.produced > 0) return step.produced;
    }
    return 0;
  }

 protected:
  struct Step {
    std::size_t consumed;
    std::size_t produced;
    bool member_ended;
    const char* fault;
  };
  virtual Step decode(std::string_view from, char* to, std::size_t room) = 0;

 private:
  /// ISA-L forgets the fields of a gzip header that is split between two calls.
  static constexpr std::size_t kLongestHeader = 4096;

  /// Passes the zeros with which block devices fill a file. False at the end of the input.
  bool skip_padding() {
    for (auto rest = input_.window(1); !rest.empty(); rest = input_.window(1)) {
      const std::size_t zeros = std::min(rest.find_first_not_of('\0'), rest.size());
      input_.consume(zeros);
      if (zeros < rest.size()) return true;
    }
    return false;
  }

  void stop(std::string_view fault) {
    stopped_ = true;
    if (damage_.empty()) damage_ = fmt::format("the {} data {} at byte {}", name_, fault, input_.offset());
  }

  ByteStream input_;
  std::string_view name_;
  std::string& damage_;
  bool between_members_ = false;
  bool stopped_ = false;
};

class DeflateDecoder final : public Decompressor {
 public:
  DeflateDecoder(ByteStream input, bool is_gzip, std::string& damage)
      : Decompressor(std::move(input), is_gzip ? "gzip" : "zlib", damage),
        wrapper_(is_gzip ? ISAL_GZIP : ISAL_ZLIB) {
    begin_member();
  }

 private:
  void begin_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = wrapper_;
    is_at_start_ = true;
  }

  Step decode(std::string_view from, char* to, std::size_t room) override {
    if (wrapper_ == ISAL_GZIP && std::exchange(is_at_start_, false) && !starts_as_gzip(from))
      return {0, 0, false, "it is no gzip member"};
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(from.data()));
    state_.avail_in = static_cast<std::uint32_t>(from.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(to);
    state_.avail_out = static_cast<std::uint32_t>(room);
    const int status = isal_inflate(&state_);
    const Step step{from.size() - state_.avail_in, room - state_.avail_out,
                    status == ISAL_DECOMP_OK && state_.block_state == ISAL_BLOCK_FINISH,
                    status == ISAL_DECOMP_OK            ? nullptr
                    : status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                                                        : "it cannot be decoded"};
    if (step.member_ended) begin_member();
    return step;
  }

  std::uint32_t wrapper_;
  bool is_at_start_ = true;
  inflate_state state_{};
};

class ZstdDecoder final : public Decompressor {
 public:
  ZstdDecoder(ByteStream input, std::string& damage) : Decompressor(std::move(input), "zstd", damage) {
    if (context_ == nullptr) throw std::bad_alloc();
    // Admits files made with `zstd --long=31`.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, 31);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  Step decode(std::string_view from, char* to, std::size_t room) override {
    // A call that fails reports no output, so each gets one block at most.
    ZSTD_inBuffer in{from.data(), std::min(from.size(), wanted_), 0};
    ZSTD_outBuffer out{to, room, 0};
    const std::size_t result = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(result)) return {in.pos, out.pos, false, ZSTD_getErrorName(result)};
    wanted_ = result > kBlockHeaderBytes ? result - kBlockHeaderBytes : 1;
    return {in.pos, out.pos, result == 0, nullptr};
  }

  static constexpr std::size_t kBlockHeaderBytes = 3;
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  std::size_t wanted_ = 1;
};

class Utf16Decoder final : public ByteProducer {
 public:
  Utf16Decoder(ByteStream input, bool big_endian)
      : input_(std::move(input)), converter_(iconv_open("UTF-8", big_endian ? "UTF-16BE" : "UTF-16LE")) {
    if (converter_ == reinterpret_cast<iconv_t>(-1)) fail_system("convert", "UTF-16 text");
  }
  Utf16Decoder(const Utf16Decoder&) = delete;
  Utf16Decoder& operator=(const Utf16Decoder&) = delete;
  ~Utf16Decoder() override { iconv_close(converter_); }

  std::size_t produce(char* to, std::size_t room) override {
    const std::string_view from = input_.window(4);
    if (from.size() < 2) return 0;
    char* in = const_cast<char*>(from.data());
    char* out = to;
    std::size_t left = from.size();
    iconv(converter_, &in, &left, &out, &room);
    input_.consume(from.size() - left);
    if (out != to) return out - to;
    input_.consume(2);
    constexpr std::string_view kReplacement = "\uFFFD";
    return kReplacement.copy(to, room);
  }

 private:
  ByteStream input_;
  iconv_t converter_;
};

}  // namespace

std::unique_ptr<ByteProducer> gzip_decoder(ByteStream input, std::string& damage) {
  return std::make_unique<DeflateDecoder>(std::move(input), true, damage);
}

std::unique_ptr<ByteProducer> zlib_decoder(ByteStream input, std::string& damage) {
  return std::make_unique<DeflateDecoder>(std::move(input), false, damage);
}

std::unique_ptr<ByteProducer> zstd_decoder(ByteStream input, std::string& damage) {
  return std::make_unique<ZstdDecoder>(std::move(input), damage);
}

std::unique_ptr<ByteProducer> utf16_decoder(ByteStream input, bool big_endian) {
  return std::make_unique<Utf16Decoder>(std::move(input), big_endian);
}

bool starts_as_gzip(std::string_view head) { return head.starts_with("\x1f\x8b"); }

bool starts_as_zstd(std::string_view head) {
  // pzstd starts with a skippable frame.
  const bool skippable = head.size() >= 4 && (head[0] & 0xf0) == 0x50 && head.substr(1, 3) == "\x2a\x4d\x18";
  return skippable || head.starts_with("\x28\xb5\x2f\xfd");
}

}  // namespace rankscope
