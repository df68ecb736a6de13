#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "server/clocks/aligning_opener.h"
#include "server/engine/engine.h"
#include "server/engine/tasks.h"
#include "server/query/query.h"

namespace rankscope {

/// The server's trace and its baseline: opens them in the background, and lets queries wait for them.
/// Thread-safe.
class ServedTraces {
 public:
  enum class Purpose { main, baseline };

  ServedTraces(Tasks& tasks, RankCache& cache) : tasks_(tasks), cache_(cache) {}

  /// Recognises the traces, or throws.
  void open(OpenRequest request);
  bool has_baseline() const;
  std::vector<std::string> reading_options() const;
  ImportOptions import_options() const;
  /// The path of the store that was named, or empty if a trace's own files were.
  std::string named_store(Purpose purpose) const;

  /// Reports the import's progress through `task` meanwhile. Throws if the trace cannot be opened.
  std::shared_ptr<const ServedTrace> wait(Task& task, Purpose purpose, bool allow_provisional = false);
  /// Makes the preview on this thread if need be. Null if there will be none, or the trace itself can be
  /// shown.
  std::shared_ptr<const ServedTrace> offer_preview(Task& task);
  /// The one that was offered. Throws if none was.
  std::shared_ptr<const ServedTrace> preview() const;
  /// For a trace in which damage was found. Returns whether to wait for it and ask again.
  bool rebuild(const ServedTrace& damaged);

 private:
  struct Entry {
    std::optional<AligningOpener> opener;
    std::shared_ptr<const ServedTrace> served;
    int rebuilds = 0;
  };
  /// Returns after a short while at the latest, once it has reported the progress through `task`.
  void await_change(Task& task, std::unique_lock<std::mutex>& lock);
  void start_opening(bool rebuild);
  void open_entry(Task& task, Entry& entry, bool rebuild);
  void publish(Entry& entry, std::shared_ptr<const Trace> trace);
  /// For a store that was replaced and that no query uses any more, so that its disk space is freed.
  void close(const StoreRef& store) noexcept;

  Tasks& tasks_;
  RankCache& cache_;
  OpenRequest request_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Entry main_;
  Entry baseline_;
  std::optional<PreviewMaker> preview_maker_;  ///< Absent until the import has begun.
  std::mutex preview_mutex_;                   ///< Held while it is being made.
  std::shared_ptr<const ServedTrace> preview_;
  bool opening_ = false;
  std::optional<Error> error_;
  std::string stage_ = "opening";
  double fraction_ = 0;
};

}  // namespace rankscope
