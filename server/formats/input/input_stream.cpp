#include "server/formats/input/input_stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "common/error.h"
#include "common/system.h"
#include "server/formats/input/read_ahead.h"

namespace rankscope {

class InputStream::File final : public ByteProducer {
 public:
  File(const std::string& path, InputStream& stream) : stream_(stream) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) fail_system("read", path);
    if (!S_ISREG(status.st_mode)) {
      fail(ErrorCode::unsupported, "{} is not a regular file; save the trace to a file first", path);
    }
    stream.file_size_ = status.st_size;
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail_system("read", path);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override { close(descriptor_); }

  std::size_t produce(char* to, std::size_t room) override {
    ssize_t count = 0;
    while ((count = ::read(descriptor_, to, room)) < 0) {
      if (errno != EINTR) fail_system("read", stream_.path_);
    }
    stream_.fetched_ += count;
    return count;
  }

  std::uint64_t seek_ahead(std::uint64_t count) override {
    count = std::min(count, stream_.file_size_ - std::min(stream_.fetched_.load(), stream_.file_size_));
    if (lseek(descriptor_, static_cast<off_t>(count), SEEK_CUR) < 0) fail_system("read", stream_.path_);
    stream_.fetched_ += count;
    return count;
  }

 private:
  InputStream& stream_;
  int descriptor_ = -1;
};

class InputStream::ExpansionGuard final : public ByteProducer {
 public:
  ExpansionGuard(std::unique_ptr<ByteProducer> decoder, const InputStream& stream)
      : decoder_(std::move(decoder)), stream_(stream) {}

  std::size_t produce(char* to, std::size_t room) override {
    if (produced_ > kFreeBytes + kMostExpansion * stream_.fetched_) {
      fail(ErrorCode::limit,
           "{} expands more than {} times by byte {}, which no real trace does; if it is one, decompress it "
           "first",
           stream_.path_, kMostExpansion, stream_.fetched_.load());
    }
    const std::size_t count = decoder_->produce(to, room);
    produced_ += count;
    return count;
  }

 private:
  std::unique_ptr<ByteProducer> decoder_;
  const InputStream& stream_;
  std::uint64_t produced_ = 0;
};

InputStream::InputStream(std::string path, Content content, Threads threads)
    : path_(std::move(path)), content_(std::make_unique<File>(path_, *this)) {
  decompress(threads);
  if (content == Content::text) decode_text();
}

InputStream::InputStream(std::string path, const ParserSink& sink)
    : path_(std::move(path)),
      compressed_(is_file(sink.unpacked_file())),
      content_(std::make_unique<File>(compressed_ ? sink.unpacked_file() : path_, *this)) {
  if (!compressed_) decompress(Threads::two);
}

void InputStream::save_to(const std::string& file, ParserSink& sink) {
  std::ofstream output(file, std::ios::binary);
  while (output && !at_end()) {
    output << read(1 << 20);
    sink.progress(0);
  }
  if (!output.flush()) fail_system("unpack a trace to", file);
  report_damage(sink);
}

void InputStream::decompress(Threads threads) {
  // Downloads are sometimes compressed a second time.
  constexpr int kMostLayers = 3;
  for (int layer = 0; layer < kMostLayers; ++layer) {
    const std::string_view head = peek(4);
    if (!starts_as_gzip(head) && !starts_as_zstd(head)) return;
    const auto decoder = starts_as_gzip(head) ? gzip_decoder : zstd_decoder;
    std::unique_ptr<ByteProducer> guarded =
        std::make_unique<ExpansionGuard>(decoder(std::move(content_), damage_), *this);
    if (threads == Threads::two) guarded = std::make_unique<ReadAhead>(std::move(guarded));
    content_ = ByteStream(std::move(guarded));
    compressed_ = true;
  }
}

void InputStream::decode_text() {
  const std::string_view head = peek(2);
  if (head == "\xff\xfe" || head == "\xfe\xff") {
    const bool big_endian = head[0] == '\xfe';
    content_ = ByteStream(utf16_decoder(std::move(content_), big_endian));
  }
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  while (peek(kByteOrderMark.size()) == kByteOrderMark) skip(kByteOrderMark.size());
}

std::string InputStream::place(std::uint64_t offset) const {
  return fmt::format("byte {} of {}{}", offset, path_, compressed_ ? ", decompressed" : "");
}

double InputStream::progress() const {
  return fetched_ >= file_size_ ? 1 : static_cast<double>(fetched_) / static_cast<double>(file_size_);
}

std::uint64_t InputStream::estimated_size() const {
  constexpr std::uint64_t kUsualExpansion = 12;
  return compressed_ ? file_size_ * kUsualExpansion : file_size_;
}

void InputStream::report_damage(ParserSink& sink) const {
  if (damage().empty()) return;
  sink.warn("damaged_compression", fmt::format("{} of {}; what precedes was read", damage_, path_));
}

void unpack_whole(const std::string& path, ParserSink& sink) {
  InputStream input(path);
  input.save_to(sink.unpacked_file(), sink);
  if (!input.damage().empty()) std::filesystem::remove(sink.unpacked_file());
}

}  // namespace rankscope
