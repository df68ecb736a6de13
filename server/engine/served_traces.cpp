#include "server/engine/served_traces.h"

#include <malloc.h>

#include "server/base/local_executor.h"
#include "server/import/cache.h"
#include "server/model/rules.h"
#include "server/store/layout.h"

namespace rankscope {
namespace {

/// A disk that keeps damaging its cache should be reported, not hidden.
constexpr int kMostRebuilds = 2;

}  // namespace

void ServedTraces::open(OpenRequest request) {
  [[maybe_unused]] const Rules rules(request.options.category_rules);  // Bad ones throw now.
  const std::lock_guard lock(mutex_);
  request_ = std::move(request);
  main_.opener.emplace(
      Source{request_.paths, request_.options.read, request_.derivation, request_.derivation_argument},
      request_.options, cache_);
  if (!request_.baseline_paths.empty()) {
    ImportOptions options = request_.options;
    options.output.clear();
    baseline_.opener.emplace(Source{request_.baseline_paths, options.read}, options, cache_);
  }
  start_opening(false);
}

bool ServedTraces::has_baseline() const {
  const std::lock_guard lock(mutex_);
  return baseline_.opener.has_value();
}

std::vector<std::string> ServedTraces::reading_options() const {
  const std::lock_guard lock(mutex_);
  return request_.reading_options;
}

ImportOptions ServedTraces::import_options() const {
  const std::lock_guard lock(mutex_);
  return request_.options;
}

std::string ServedTraces::named_store(Purpose purpose) const {
  const std::lock_guard lock(mutex_);
  const auto& paths = purpose == Purpose::main ? request_.paths : request_.baseline_paths;
  return paths.size() == 1 && is_store(paths.front()) ? absolute_paths(paths).front() : "";
}

void ServedTraces::start_opening(bool rebuild) {
  const auto on_progress = [this](std::string_view stage, double fraction) {
    if (request_.on_progress) request_.on_progress(stage, fraction);
    const std::lock_guard lock(mutex_);
    stage_ = stage;
    fraction_ = fraction;
  };
  tasks_.start(on_progress, [this, rebuild](Task& task) {
    std::optional<Error> error;
    try {
      open_entry(task, main_, rebuild);
      open_entry(task, baseline_, rebuild);
    } catch (...) {
      error = current_error();
    }
    {
      const std::lock_guard lock(mutex_);
      error_ = error;
      opening_ = false;
      preview_maker_.reset();
    }
    changed_.notify_all();
    malloc_trim(0);  // An import's buffers are not needed again.
    if (request_.on_done && !task.cancelled() && (error || !rebuild)) request_.on_done(error);
  });
  opening_ = true;
}

void ServedTraces::open_entry(Task& task, Entry& entry, bool rebuild) {
  {
    const std::lock_guard lock(mutex_);
    if (!entry.opener || entry.served) return;
  }
  EarlyViews early{[&](std::shared_ptr<const Trace> draft) { publish(entry, std::move(draft)); }};
  if (&entry == &main_) {
    early.on_previewable = [&](PreviewMaker maker) {
      const std::lock_guard lock(mutex_);
      preview_maker_ = std::move(maker);
      changed_.notify_all();
    };
  }
  publish(entry, entry.opener->open(task, early, rebuild));
}

void ServedTraces::publish(Entry& entry, std::shared_ptr<const Trace> trace) {
  std::shared_ptr<const ServedTrace> served(new ServedTrace(std::move(trace)),
                                            [this](const ServedTrace* unused) {
                                              close(unused->trace->store());
                                              delete unused;
                                            });
  const std::lock_guard lock(mutex_);
  entry.served = std::move(served);
  changed_.notify_all();
}

void ServedTraces::close(const StoreRef& store) noexcept {
  try {
    tasks_.start([](auto...) {},
                 [store](Task& task) {
                   try {
                     close_everywhere(task, store);
                   } catch (const Error&) {  // The server is stopping, which closes it too.
                   }
                 });
  } catch (...) {  // The same; or it is too busy, and the store stays open.
  }
}

void ServedTraces::await_change(Task& task, std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::milliseconds kLookPeriod{50};
  if (changed_.wait_for(lock, kLookPeriod) == std::cv_status::no_timeout) return;
  const auto [stage, fraction] = std::pair(stage_, fraction_);
  lock.unlock();
  task.progress(stage, fraction);
  lock.lock();
}

std::shared_ptr<const ServedTrace> ServedTraces::wait(Task& task, Purpose purpose, bool allow_provisional) {
  std::unique_lock lock(mutex_);
  const Entry& entry = purpose == Purpose::main ? main_ : baseline_;
  if (purpose == Purpose::baseline && !entry.opener)
    fail(ErrorCode::bad_request, "this server has no baseline; start it with --baseline TRACE");
  while (true) {
    if (error_) throw Error(*error_);
    if (entry.served && (allow_provisional || !entry.served->trace->store().provisional()))
      return entry.served;
    await_change(task, lock);
  }
}

std::shared_ptr<const ServedTrace> ServedTraces::offer_preview(Task& task) {
  const std::lock_guard making(preview_mutex_);
  std::unique_lock lock(mutex_);
  const auto is_needless = [&] { return main_.served || !opening_; };
  while (!preview_maker_ && !is_needless()) await_change(task, lock);
  if (is_needless()) return nullptr;
  if (preview_ || !*preview_maker_) return preview_;
  const PreviewMaker make = *preview_maker_;
  lock.unlock();
  auto rank = std::make_unique<Rank>();
  LocalExecutor executor(task, *rank);
  std::shared_ptr<ServedTrace> made;
  try {
    made = std::make_shared<ServedTrace>(make(executor));
    made->preview_rank = std::move(rank);
  } catch (const Error&) {  // The import meets the same fault, and reports it.
    task.check();
  }
  lock.lock();
  preview_maker_ = PreviewMaker();
  if (made && made->trace->track_count() > 0 && !is_needless()) preview_ = std::move(made);
  return preview_;
}

std::shared_ptr<const ServedTrace> ServedTraces::preview() const {
  const std::lock_guard lock(mutex_);
  if (!preview_) fail(ErrorCode::bad_request, "this server has no preview; ask for its info first");
  return preview_;
}

bool ServedTraces::rebuild(const ServedTrace& damaged) {
  if (damaged.is_provisional()) return false;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !opening_; });  // A trace is served just before its opening ends.
  Entry& entry = baseline_.served.get() == &damaged ? baseline_ : main_;
  if (entry.served.get() != &damaged) return true;  // Another query found it first.
  if (!entry.opener->can_rebuild() || entry.rebuilds++ >= kMostRebuilds) return false;
  entry.served.reset();
  start_opening(true);
  return true;
}

}  // namespace rankscope
