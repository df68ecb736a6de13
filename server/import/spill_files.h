#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "server/base/pack.h"
#include "server/store/layout.h"

/// The files through which ranks pass data during an import. Each stage has one for each rank with work, and
/// they are removed at the end.
namespace rankscope {

std::unique_ptr<CheckedFileWriter> create_spill_file(const StoreRef& store, std::uint32_t number);

/// Writes what all ranks need for a stage to a file of its own, so that the front rank need not send it to
/// each.
Extent post(const StoreRef& store, std::uint32_t number, std::string_view bytes);

/// Opens each file when it is first needed. Views hold as long as it does. Thread-safe.
class SpillFiles {
 public:
  explicit SpillFiles(std::string folder) : folder_(std::move(folder)) {}

  const CheckedFile& file(std::uint64_t number);
  std::string_view read(Extent extent) { return file(extent.file).read(extent.offset, extent.size); }
  template <class T>
  std::span<const T> array(Extent extent) {
    return file(extent.file).read_array<T>(extent.offset, extent.size / sizeof(T));
  }
  template <class T>
  T unpacked(Extent extent) {
    return unpack<T>(read(extent));
  }

 private:
  std::string folder_;
  std::mutex mutex_;
  std::map<std::uint64_t, CheckedFile> files_;
};

}  // namespace rankscope
