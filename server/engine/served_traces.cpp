#include "server/engine/served_traces.h"

#include <malloc.h>

#include "server/export/answer.h"
#include "server/model/categories.h"

namespace rankscope {
namespace {

/// A disk that keeps damaging its cache should be reported, not hidden.
constexpr int kMostRebuilds = 2;

}  // namespace

void ServedTraces::open(OpenRequest request) {
  const CategoryRules checked_now(request.options.category_rules);
  const std::lock_guard lock(mutex_);
  request_ = std::move(request);
  prepare_exports(cache_, request_.options);
  slots_[0].importer.emplace(
      Source{request_.paths, request_.options.read, request_.derivation, request_.derivation_argument},
      request_.options, cache_);
  if (!request_.baseline_paths.empty()) {
    ImportOptions options = request_.options;
    options.output.clear();
    slots_[1].importer.emplace(Source{request_.baseline_paths, options.read}, options, cache_);
  }
  start_opening(false);
}

bool ServedTraces::has_baseline() const {
  const std::lock_guard lock(mutex_);
  return slots_[1].importer.has_value();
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
      for (Slot& slot : slots_) open_slot(task, slot, rebuild);
    } catch (...) {
      error = current_error();
    }
    {
      const std::lock_guard lock(mutex_);
      error_ = error;
      opening_ = false;
    }
    changed_.notify_all();
    malloc_trim(0);  // An import's buffers are not needed again.
    if (request_.on_done && !task.cancelled() && (error || !rebuild)) request_.on_done(error);
  });
  opening_ = true;
}

void ServedTraces::open_slot(Task& task, Slot& slot, bool rebuild) {
  {
    const std::lock_guard lock(mutex_);
    if (!slot.importer || slot.served) return;
  }
  publish(slot,
          slot.importer->open(
              task, [&](std::shared_ptr<const Trace> draft) { publish(slot, std::move(draft)); }, rebuild));
}

void ServedTraces::publish(Slot& slot, std::shared_ptr<const Trace> trace) {
  auto served = std::make_shared<const ServedTrace>(std::move(trace));
  const std::lock_guard lock(mutex_);
  slot.served = std::move(served);
  changed_.notify_all();
}

std::shared_ptr<const ServedTrace> ServedTraces::wait(Task& task, bool baseline, bool allow_provisional) {
  constexpr std::chrono::milliseconds kLookPeriod{50};
  std::unique_lock lock(mutex_);
  const Slot& slot = slots_[baseline ? 1 : 0];
  if (baseline && !slot.importer)
    fail(ErrorCode::bad_request, "this server has no baseline; start it with --baseline TRACE");
  while (true) {
    if (error_) throw Error(*error_);
    if (slot.served && (allow_provisional || !slot.served->trace->store().provisional())) return slot.served;
    if (changed_.wait_for(lock, kLookPeriod) == std::cv_status::no_timeout) continue;
    const auto [stage, fraction] = std::pair(stage_, fraction_);
    lock.unlock();
    task.progress(stage, fraction);
    lock.lock();
  }
}

bool ServedTraces::rebuild(const ServedTrace& damaged) {
  if (damaged.trace->store().provisional()) return false;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !opening_; });  // A trace is served just before its opening ends.
  const auto slot =
      std::ranges::find(slots_, &damaged, [](const Slot& candidate) { return candidate.served.get(); });
  if (slot == slots_.end()) return true;  // Another query found it first.
  if (!slot->importer->is_cached() || slot->rebuilds++ >= kMostRebuilds) return false;
  slot->served.reset();
  start_opening(true);
  return true;
}

}  // namespace rankscope
