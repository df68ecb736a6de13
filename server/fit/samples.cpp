#include "server/fit/samples.h"

#include "server/query/fold.h"

namespace rankscope {
namespace {

struct SampleSum {
  SamplesByHost samples;

  void merge(SampleSum&& more) {
    for (const auto& [key, theirs] : more.samples) {
      CallSamples& own = samples[key];
      own.times.merge(theirs.times);
      own.too_large += theirs.too_large;
      own.too_early += theirs.too_early;
    }
  }
  auto fields() { return std::tie(samples); }
};

/// A call's end of a message counts only if the call does nothing else, and does not wait for its partner.
class CallSampler {
 public:
  CallSampler(const Trace& trace, const SampleScope& scope, SamplesByHost& samples)
      : trace_(trace), scope_(scope), samples_(samples) {}

  void add(const Message& message) {
    // SMPI cannot put a boundary beyond that.
    if (message.kind != ArrowKind::message || message.bytes > INT32_MAX) return;
    const bool is_small = message.bytes < scope_.detached_threshold;
    const Role sender = trace_.role(message.from.function);
    const Role receiver = trace_.role(message.to.function);
    const bool is_synchronous = sender == Role::synchronous_send || sender == Role::start_synchronous_send;
    const bool is_detached = sender == Role::buffered_send || (is_small && !is_synchronous);
    if (sender == Role::send || sender == Role::buffered_send)
      add(CallKind::send, message.from, message.bytes, is_detached, true);
    if (sender == Role::start_send || sender == Role::start_synchronous_send)
      add(CallKind::isend, message.from, message.bytes, true, true);
    if (receiver == Role::receive || receiver == Role::completion) {
      // A trace does not record arrivals. A head start as long as the call itself is the sign of one.
      const Time head_start = message.to.call_begin - message.from.call_end;
      add(CallKind::receive, message.to, message.bytes, is_detached,
          head_start >= message.to.call_end - message.to.call_begin);
    }
  }

 private:
  void add(CallKind kind, const MessageEnd& end, std::uint64_t bytes, bool is_detached, bool has_arrived) {
    if (!scope_.places(end.process, end.track) || !scope_.window.contains(end.call_begin)) return;
    const ProcessRecord* process = scope_.by_host ? trace_.find_process(end.process) : nullptr;
    CallSamples& samples = samples_[{process != nullptr ? process->host : kNone, kind}];
    if (!is_detached) {
      ++samples.too_large;
    } else if (!has_arrived) {
      ++samples.too_early;
    } else {
      samples.times.add(bytes, end.call_end - end.call_begin);
    }
  }

  const Trace& trace_;
  const SampleScope& scope_;
  SamplesByHost& samples_;
};

const Fold<SampleScope, SampleSum> kCallSamples("call samples", [](const Trace& trace,
                                                                   const SampleScope& scope,
                                                                   std::span<const Item> shards,
                                                                   SampleSum& sum, Worker& worker) {
  CallSampler sampler(trace, scope, sum.samples);
  for (const Item shard : shards) {
    for (TableCursor cursor(trace.messages()[shard.id], scope.window);
         const Message* message = cursor.next();) {
      worker.check();
      sampler.add(*message);
    }
  }
});

}  // namespace

SamplesByHost sample_calls(Query& query, const SampleScope& scope) {
  return kCallSamples.run(query, scope, all_below(query.trace().messages().size()), "timing calls").samples;
}

}  // namespace rankscope
