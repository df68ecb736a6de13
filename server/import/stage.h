#pragma once

#include <cstdint>
#include <memory>

#include "server/base/job.h"
#include "server/import/run_file.h"
#include "server/import/spill_files.h"
#include "server/store/layout.h"

/// What the stages of an import have in common. In each, every rank with work writes files of its own.
namespace rankscope {

struct StageSetting {
  StoreRef store;
  std::uint32_t first_file =
      0;  ///< Rank r writes file first_file + 2r, as a data file, a spill file or both.
  std::uint64_t memory_bytes = 0;

  std::uint32_t file_of(std::uint32_t rank) const { return first_file + 2 * rank; }
  /// For the spill file in which the front rank posts the stage's plan.
  std::uint32_t plan_file() const { return first_file + 1; }
  SortSpace thread_space(const Rank& rank) const { return {store.folder, memory_bytes / rank.threads}; }
  auto fields() { return std::tie(store, first_file, memory_bytes); }
};

/// The argument of a job whose plan is too large to send to every rank.
struct PostedStage {
  StageSetting setting;
  Extent plan;  ///< In the spill.

  template <class Plan>
  static std::string packed(const StageSetting& setting, const Plan& plan) {
    return pack(PostedStage{setting, post(setting.store, setting.plan_file(), pack(plan))});
  }
  auto fields() { return std::tie(setting, plan); }
};

/// Gives each stage its own numbers for files.
using NextStage = std::function<StageSetting()>;

inline std::unique_ptr<CheckedFileWriter> create_data_file(const StoreRef& store, std::uint32_t number) {
  return std::make_unique<CheckedFileWriter>(store.data_path(number), number, store.id);
}

}  // namespace rankscope
