#pragma once

#include <cstdint>
#include <memory>

#include "server/base/job.h"
#include "server/import/run_file.h"
#include "server/store/layout.h"

/// What the stages of an import have in common. In each, every rank with work writes one data file.
namespace rankscope {

struct StageSetting {
  StoreRef store;
  std::uint32_t first_file = 0;  ///< Rank r writes file first_file + 2r.
  std::uint64_t memory_bytes = 0;

  std::uint32_t file_of(std::uint32_t rank) const { return first_file + 2 * rank; }
  SortSpace thread_space(const Rank& rank) const { return {store.folder, memory_bytes / rank.threads}; }
  auto fields() { return std::tie(store, first_file, memory_bytes); }
};

inline std::unique_ptr<CheckedFileWriter> create_data_file(const StoreRef& store, std::uint32_t number) {
  return std::make_unique<CheckedFileWriter>(store.data_path(number), number, store.id);
}

}  // namespace rankscope
