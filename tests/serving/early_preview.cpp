#include "tests/serving/early_preview.h"

#include "server/base/local_executor.h"
#include "server/import/store_builder.h"
#include "tests/support/scratch.h"

namespace rankscope::testing {
namespace {

/// A task that is never cancelled.
class Patience final : public Executor {
 public:
  void run(const Job& /*job*/, const std::function<void(std::string)>& /*on_result*/) override {}
  void check() const override {}
  void progress(std::string_view /*stage*/, double /*fraction*/) override {}
  std::uint32_t ranks() const override { return 1; }
  Rank& front() override { return rank_; }

 private:
  Rank rank_;
};

}  // namespace

std::shared_ptr<const Trace> early_preview(const std::string& path, std::uint64_t bytes) {
  const ScratchFolder stores;
  Patience task;
  LocalExecutor executor(task, task.front());
  BuildRequest request{.ready = {.source = {{path}}, .reader = open_reader({path}, {})},
                       .options = {.stripe_bytes = 1000, .preview_bytes = bytes},
                       .folder = stores.path() / "whole"};
  std::filesystem::create_directory(request.folder);
  std::shared_ptr<const Trace> preview;
  request.early.on_previewable = [&](const PreviewMaker& make) {
    Rank rank;
    LocalExecutor own(task, rank);
    preview = make(own);
  };
  build_store(executor, std::move(request));
  return preview;
}

}  // namespace rankscope::testing
