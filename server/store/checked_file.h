#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/mapped_file.h"

/// The files of a store: a payload, then a checksum for each of its pages, then a footer.
namespace rankscope {

static_assert(std::endian::native == std::endian::little, "stores are little-endian");

inline constexpr std::uint64_t kCheckedPage = 4096;

/// Where something lies in a store.
struct Extent {
  std::uint64_t file = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

template <class T>
std::string_view bytes_of(const std::vector<T>& array) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(array.data()), array.size() * sizeof(T)};
}

/// Writes a new file from front to back. Thread-safe.
class CheckedFileWriter {
 public:
  /// `number` goes into extents. `store_id` seeds the checksums, so that files of two stores cannot be mixed.
  CheckedFileWriter(std::string path, std::uint32_t number, std::uint64_t store_id);
  ~CheckedFileWriter();

  Extent append(std::string_view bytes, std::size_t alignment = 1);
  template <class T>
  Extent append(const std::vector<T>& array) {
    return append(bytes_of(array), alignof(T));
  }
  std::uint32_t number() const { return number_; }
  /// Call it after the last `append` has returned. Without it the file is not valid. `durable` also waits for
  /// the disk.
  void finish(bool durable = false);

 private:
  /// Requires an `offset` at the start of a page, and the mutex to be free.
  void write_pages(std::uint64_t offset, std::string_view pages);

  std::string path_;
  std::uint32_t number_;
  std::uint64_t store_id_;
  int descriptor_;
  std::mutex mutex_;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::vector<std::uint32_t> checksums_;
};

/// A mapped file whose pages are checked when first read. Thread-safe.
class CheckedFile {
 public:
  /// Checks the footer. Damage is thrown as `ErrorCode::corrupt`, here and later.
  explicit CheckedFile(std::string path);

  const std::string& path() const { return file_.path(); }
  std::uint64_t store_id() const { return store_id_; }
  std::uint64_t size() const { return size_; }

  /// The result is followed by at least 24 readable bytes, which decoders may load but must not use.
  std::string_view read(std::uint64_t offset, std::uint64_t size) const {
    if (offset > size_ || size > size_ - offset) damaged(offset);
    for (std::uint64_t page = offset / kCheckedPage; page * kCheckedPage < offset + size; ++page) {
      if ((checked_[page / 64].load(std::memory_order_relaxed) >> page % 64 & 1) == 0) check(page);
    }
    return {file_.bytes().data() + offset, size};
  }
  template <class T>
  std::span<const T> read_array(std::uint64_t offset, std::uint64_t count) const {
    if (offset % alignof(T) != 0 || count > size_ / sizeof(T)) damaged(offset);
    return {reinterpret_cast<const T*>(read(offset, count * sizeof(T)).data()), count};
  }
  void expect_random_access() const { file_.expect_random_access(); }
  /// Asks the disk for what has not been read yet, without waiting.
  void prefetch(std::uint64_t offset, std::uint64_t size) const;
  [[noreturn]] void damaged(std::uint64_t offset) const;

 private:
  void check(std::uint64_t page) const;

  MappedFile file_;
  std::uint64_t store_id_ = 0;
  std::uint64_t size_ = 0;
  mutable std::vector<std::atomic<std::uint64_t>> checked_;
};

/// For a store whose checksums hold but whose contents contradict each other.
[[noreturn]] void inconsistent_store();

/// Checksums do not stop a forgery. So a record whose values could overflow a calculation has an overload of
/// `is_sound`, which is asked whenever it is read.
template <class Record>
void check_record(const Record& record) {
  if constexpr (requires { is_sound(record); }) {
    if (!is_sound(record)) inconsistent_store();
  }
}

/// An array in a checked file, of which only the elements used are read.
template <class T>
class CheckedArray {
 public:
  CheckedArray() = default;
  CheckedArray(const CheckedFile& file, std::uint64_t offset, std::uint64_t count)
      : file_(&file), offset_(offset), count_(count) {
    if (count > file.size() / sizeof(T)) file.damaged(offset);
  }
  /// For records that had to be copied. They must outlive it.
  explicit CheckedArray(std::span<const T> copy) : copy_(copy.data()), count_(copy.size()) {}

  std::uint64_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  const T& operator[](std::uint64_t i) const {
    if (i >= count_) inconsistent_store();
    const T& record = file_ == nullptr ? copy_[i] : file_->read_array<T>(offset_ + i * sizeof(T), 1)[0];
    check_record(record);
    return record;
  }
  /// The elements are not asked whether they are sound.
  std::span<const T> all() const {
    return file_ == nullptr ? std::span(copy_, count_) : file_->read_array<T>(offset_, count_);
  }

  /// The number of leading elements that satisfy `before`, which must hold for a prefix. O(log n).
  template <class Predicate>
  std::uint64_t count_while(Predicate before) const {
    std::uint64_t low = 0;
    for (std::uint64_t high = count_; low < high;) {
      const std::uint64_t middle = (low + high) / 2;
      if (before((*this)[middle])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

 private:
  const CheckedFile* file_ = nullptr;
  const T* copy_ = nullptr;
  std::uint64_t offset_ = 0;
  std::uint64_t count_ = 0;
};

/// Writes all of `bytes` at `offset`, or throws.
void write_fully(int descriptor, std::uint64_t offset, std::string_view bytes, const std::string& path);

}  // namespace rankscope
