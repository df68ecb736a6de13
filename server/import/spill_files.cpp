#include "server/import/spill_files.h"

namespace rankscope {
namespace {

std::string spill_path(const std::string& folder, std::uint64_t number) {
  return folder + "/spill-" + std::to_string(number);
}

}  // namespace

std::unique_ptr<CheckedFileWriter> create_spill_file(const StoreRef& store, std::uint32_t number) {
  return std::make_unique<CheckedFileWriter>(spill_path(store.folder, number), number, store.id);
}

Extent post(const StoreRef& store, std::uint32_t number, std::string_view bytes) {
  const auto file = create_spill_file(store, number);
  const Extent extent = file->append(bytes);
  file->finish();
  return extent;
}

const CheckedFile& SpillFiles::file(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  return files_.try_emplace(number, spill_path(folder_, number)).first->second;
}

}  // namespace rankscope
