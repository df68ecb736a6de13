#include "server/store/checked_file.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "common/error.h"
#include "server/base/pack.h"

namespace rankscope {
namespace {

constexpr std::size_t kWriteBuffer = std::size_t{1} << 20;
constexpr std::uint64_t kFooterMagic = 0x31'45'4c'49'46'53'52'0a;  // "\nRSFILE1"

struct Footer {
  std::uint64_t payload_size;
  std::uint64_t store_id;
  std::uint64_t magic;
};

std::uint64_t pages_in(std::uint64_t size) { return (size + kCheckedPage - 1) / kCheckedPage; }

std::uint32_t page_checksum(std::string_view bytes, std::uint64_t page, std::uint64_t store_id) {
  return static_cast<std::uint32_t>(XXH3_64bits(bytes.data(), bytes.size()) + page + store_id +
                                    (store_id >> 32));
}

}  // namespace

void write_fully(int descriptor, std::uint64_t offset, std::string_view bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno != EINTR) fail_system("write", path);
    if (done <= 0) continue;
    bytes.remove_prefix(done);
    offset += done;
  }
}

CheckedFileWriter::CheckedFileWriter(std::string path, std::uint32_t number, std::uint64_t store_id)
    : path_(std::move(path)),
      number_(number),
      store_id_(store_id),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) {
  if (descriptor_ < 0) fail_system("create", path_);
}

CheckedFileWriter::~CheckedFileWriter() {
  if (descriptor_ >= 0) close(descriptor_);
}

Extent CheckedFileWriter::append(std::string_view bytes, std::size_t alignment) {
  std::unique_lock lock(mutex_);
  if (alignment > 1) buffer_.append(-buffer_.size() % alignment, '\0');
  const Extent extent{number_, buffer_offset_ + buffer_.size(), bytes.size()};
  const std::size_t room = kWriteBuffer - buffer_.size();
  buffer_ += bytes.substr(0, room);
  if (bytes.size() < room) return extent;

  // Other threads go on with a fresh buffer while this one writes.
  thread_local std::string full;
  full.swap(buffer_);
  bytes.remove_prefix(room);
  const std::string_view whole_buffers = bytes.substr(0, bytes.size() / kWriteBuffer * kWriteBuffer);
  buffer_ = bytes.substr(whole_buffers.size());
  const std::uint64_t offset = buffer_offset_;
  buffer_offset_ += kWriteBuffer + whole_buffers.size();
  lock.unlock();
  write_pages(offset, full);
  for (std::size_t done = 0; done < whole_buffers.size(); done += kWriteBuffer)
    write_pages(offset + kWriteBuffer + done, whole_buffers.substr(done, kWriteBuffer));
  return extent;
}

void CheckedFileWriter::write_pages(std::uint64_t offset, std::string_view pages) {
  write_fully(descriptor_, offset, pages, path_);
  const std::uint64_t first = offset / kCheckedPage;
  std::vector<std::uint32_t> checksums(pages_in(pages.size()));
  for (std::size_t i = 0; i < checksums.size(); ++i)
    checksums[i] = page_checksum(pages.substr(i * kCheckedPage, kCheckedPage), first + i, store_id_);
  const std::lock_guard lock(mutex_);
  checksums_.resize(std::max<std::size_t>(checksums_.size(), first + checksums.size()));
  std::ranges::copy(checksums, checksums_.data() + first);
}

void CheckedFileWriter::finish(bool durable) {
  write_pages(buffer_offset_, buffer_);
  const std::uint64_t size = buffer_offset_ + buffer_.size();
  write_fully(descriptor_, size,
              std::string(bytes_of(checksums_)) + pack(Footer{size, store_id_, kFooterMagic}), path_);
  if (durable && fsync(descriptor_) != 0) fail_system("write", path_);
  // Network file systems report a full disk only now.
  if (close(std::exchange(descriptor_, -1)) != 0) fail_system("write", path_);
}

CheckedFile::CheckedFile(std::string path) : file_(std::move(path)) {
  const std::string_view bytes = file_.bytes();
  if (bytes.size() < sizeof(Footer)) damaged(bytes.size());
  const std::uint64_t footer_offset = bytes.size() - sizeof(Footer);
  const auto footer = unpack<Footer>(bytes.substr(footer_offset));
  if (footer.magic != kFooterMagic || footer.payload_size > footer_offset ||
      footer.payload_size + 4 * pages_in(footer.payload_size) != footer_offset) {
    damaged(footer_offset);
  }
  store_id_ = footer.store_id;
  size_ = footer.payload_size;
  checked_ = std::vector<std::atomic<std::uint64_t>>(pages_in(size_) / 64 + 1);
}

void CheckedFile::check(std::uint64_t page) const {
  const std::string_view bytes = file_.bytes().substr(0, size_).substr(page * kCheckedPage, kCheckedPage);
  const auto expected = unpack<std::uint32_t>(file_.bytes().substr(size_ + 4 * page));
  if (page_checksum(bytes, page, store_id_) != expected) damaged(page * kCheckedPage);
  checked_[page / 64].fetch_or(std::uint64_t{1} << page % 64, std::memory_order_relaxed);
}

void CheckedFile::prefetch(std::uint64_t offset, std::uint64_t size) const {
  if (offset >= size_ || size == 0 || size > size_ - offset) return;
  const auto unread = [&](std::uint64_t page) {
    return (checked_[page / 64].load(std::memory_order_relaxed) >> page % 64 & 1) == 0;
  };
  if (unread(offset / kCheckedPage) || unread((offset + size - 1) / kCheckedPage)) {
    MappedFile::prefetch(file_.bytes().substr(offset, size));
  }
}

void CheckedFile::damaged(std::uint64_t offset) const {
  MappedFile::check_none_was_cut();
  fail(ErrorCode::corrupt, "{} is damaged near byte {}; import the trace again", path(), offset);
}

void inconsistent_store() {
  MappedFile::check_none_was_cut();
  fail(ErrorCode::corrupt, "the store contradicts itself; import the trace again");
}

}  // namespace rankscope
