#include "server/formats/nsight/requests.h"

#include <fmt/core.h>

#include <cstring>

namespace rankscope::nsight {
namespace {

/// Only `post` and `prepare` are stored with their operation.
struct StoredStep {
  Requests::Step step = Requests::Step::post;
  MpiCall call;
  Operation operation;
};
static_assert(std::is_trivially_copyable_v<StoredStep>);

/// The latest operation of one handle.
struct OpenRequest {
  Operation operation;
  std::optional<MpiCall> start;
  std::optional<MpiCall> completion;
};

}  // namespace

void Requests::report(const Operation& operation, const MpiCall& start, const MpiCall& completion) {
  TraceSink& sink = file_.sink;
  const Posting posting{start.time.begin, serial_++};
  if (operation.kind == Operation::Kind::send) {
    sink.send(operation.channel, posting, {start.time.begin, start.track}, operation.bytes.value_or(0));
  } else if (operation.kind == Operation::Kind::receive) {
    sink.receive(operation.channel, posting, {completion.time.end, completion.track}, operation.bytes);
  } else if (operation.kind == Operation::Kind::collective) {
    CollectiveCall call = operation.collective;
    call.track = completion.track;
    call.function = completion.function;
    call.time = {start.time.begin, completion.time.end};
    sink.collective(call);
  }
}

void Requests::add(const Process& process, std::int64_t handle, Step step, const MpiCall& call,
                   const Operation& operation) {
  if (!steps_) steps_ = std::make_unique<database::ScratchIndex>(file_.database.scratch_folder());
  // A send that is posted needs nothing more, but it ends what its handle stood for.
  const bool is_posted_send = step == Step::post && operation.kind == Operation::Kind::send;
  if (is_posted_send) report(operation, call, call);
  const StoredStep stored{step, call, operation};
  const std::size_t size = is_posted_send || operation.kind == Operation::Kind::none
                               ? sizeof(StoredStep) - sizeof(Operation)
                               : sizeof(StoredStep);
  steps_->add({static_cast<std::int64_t>(static_cast<std::uint64_t>(handle) ^ process.number << 48),
               call.time.begin,
               {reinterpret_cast<const char*>(&stored), size}});
}

void Requests::finish() {
  if (!steps_) return;
  OpenRequest open;
  std::uint64_t unfinished = 0;
  const auto close = [&] {
    if (open.start && open.completion) report(open.operation, *open.start, *open.completion);
    if (open.start && !open.completion && open.operation.kind != Operation::Kind::none) ++unfinished;
    open.start = open.completion = std::nullopt;
  };
  steps_->seek(INT64_MIN);
  std::optional<std::int64_t> key;
  for (std::uint64_t count = 1; const auto entry = steps_->next(); ++count) {
    if (count % 65536 == 0) file_.database.report_progress();
    StoredStep stored;
    std::memcpy(static_cast<void*>(&stored), entry->record.data(), entry->record.size());
    const bool is_other_handle = std::exchange(key, entry->key) != entry->key;
    if (is_other_handle || stored.step < Step::try_end) close();
    if (is_other_handle || stored.step < Step::start) open.operation = stored.operation;
    if (stored.step == Step::post || stored.step == Step::start) open.start = stored.call;
    if (stored.step >= Step::try_end) open.completion = stored.call;
    if (stored.step == Step::start && open.operation.kind == Operation::Kind::send)
      open.completion = stored.call;
    if (stored.step == Step::end) close();
  }
  close();
  file_.sink.warn(
      "unfinished_request",
      fmt::format("no recorded call completes a non-blocking receive or collective, so it is paired "
                  "with none (first in {})",
                  file_.database.name()),
      unfinished);
}

}  // namespace rankscope::nsight
