// Charges launches to a LaunchTree.
#include "server/launched/attribute_values.h"
#include "server/launched/launch_tree.h"

namespace rankscope {
namespace {

/// What one thread of the server has charged, with shortcuts into it that do not travel.
struct Charges {
  struct Shortcut {
    LaunchTree::NodeId call = LaunchTree::kRoot;  ///< Always the same, unless the tree is split.
    FunctionId latest_kernel = kNone;
    LaunchTree::NodeId latest_work = LaunchTree::kRoot;
  };

  LaunchTree tree;
  std::vector<Shortcut> by_context;
  std::vector<std::optional<const KnownOperator*>> operators;  ///< By function, once it is looked up.

  void merge(Charges&& more) { tree.merge(std::move(more.tree)); }
  auto fields() { return std::tie(tree); }
};

/// Keeps what it knows of the calls on the latest stack, since the next launch shares most of them.
class Charger {
 public:
  Charger(const Trace& trace, const LaunchTreePlan& plan, Charges& charges)
      : trace_(trace), plan_(plan), charges_(charges), tree_(charges.tree), attributes_(trace) {
    charges.by_context.resize(trace.tree().size());
    charges.operators.resize(trace.functions().size());
  }

  void charge(const Launch& launch) {
    follow_stack(launch);
    const Time length = launch.work.time.length();
    const FunctionId kernel = trace_.tree().function(launch.work.context);
    const LaunchTree::NodeId innermost =
        open_.empty() ? tree_.call(LaunchTree::kRoot, kNone, std::nullopt) : open_.back().node;
    Charges::Shortcut& known = charges_.by_context[open_.empty() ? kIdle : open_.back().context];
    if (std::exchange(known.latest_kernel, kernel) != kernel || !plan_.split_by.empty())
      known.latest_work = tree_.work(innermost, kernel);
    tree_.add(known.latest_work, {.launches = 1, .inclusive = length});
    // A launch call that nothing called keeps the time itself.
    tree_.add(open_.empty() ? innermost : open_[std::max<std::size_t>(launch.callers, 1) - 1].node,
              {.exclusive = length});

    for (OpenCall& call : open_) {
      if (!call.has_flops) continue;
      const bool is_last = launch.time >= call.last_launch && trace_.meaning(kernel).gpu_role != Role::copy;
      tree_.add(call.node, {.flops_time = length, .flops = is_last ? std::exchange(call.flops, 0) : 0});
    }
  }

 private:
  struct OpenCall {
    std::uint64_t first_step = 0;
    ContextId context = kIdle;
    LaunchTree::NodeId node = LaunchTree::kRoot;
    bool has_flops = false;
    /// The launches of one call may lie in different tables. Its flops count once, with its last kernel.
    Time last_launch = 0;
    Flops flops = 0;
  };

  void follow_stack(const Launch& launch) {
    if (std::exchange(thread_, launch.thread) != launch.thread) {
      open_.clear();
      cursor_.emplace(steps_.emplace(trace_.steps(thread_)));
    }
    const auto is_same = [](const OpenCall& call, const Slot& slot) {
      return call.first_step == slot.first_step && call.context == slot.context;
    };
    open_.erase(std::ranges::mismatch(open_, launch.stack, is_same).in1, open_.end());
    for (const Slot& slot : launch.stack.subspan(open_.size()))
      open_.push_back(open_call(slot, launch.calls));
  }

  OpenCall open_call(const Slot& slot, const SlotCursor& calls) {
    const FunctionId function = trace_.tree().function(slot.context);
    // Part of a call's time would not fit all of its flops.
    const Interval window = plan_.scope.time.window;
    const bool is_whole = window.begin <= slot.time.begin && slot.time.end <= window.end;
    const KnownOperator* known = plan_.with_flops && is_whole ? known_operator(function) : nullptr;
    const bool is_split = !plan_.split_by.empty();
    const std::string json =
        known != nullptr || is_split ? calls.attributes(slot, attributes_) : std::string();

    const LaunchTree::NodeId caller = open_.empty() ? LaunchTree::kRoot : open_.back().node;
    LaunchTree::NodeId& node = charges_.by_context[slot.context].call;
    if (is_split || node == LaunchTree::kRoot)
      node = tree_.call(caller, function, is_split ? attribute_value(json, plan_.split_by) : std::nullopt);
    OpenCall call{slot.first_step, slot.context, node};
    if (known != nullptr) call.flops = flops_of(*known, json);
    if (const auto last = call.flops > 0 ? last_kernel_launch(slot) : std::nullopt) {
      call.has_flops = true;
      call.last_launch = *last;
    }
    return call;
  }

  const KnownOperator* known_operator(FunctionId function) {
    std::optional<const KnownOperator*>& known = charges_.operators[function];
    if (!known) known = operator_named(trace_.function_name(function));
    return *known;
  }

  std::optional<Time> last_kernel_launch(const Slot& call) {
    const CallTree& tree = trace_.tree();
    const auto launches = [&](ContextId context) { return tree.role(context, Side::host) == Role::launch; };
    std::optional<Time> last;
    cursor_->seek(call.time.begin);
    ContextId before = cursor_->context();
    bool is_over = false;
    std::uint64_t step = cursor_->step();
    cursor_->advance_to(call.time.end + 1, [&](Time time, ContextId context) {
      const bool has_begun = step++ >= call.first_step;
      is_over = is_over || (has_begun && !tree.encloses(call.context, context));
      if (has_begun && !is_over && launches(context) && !launches(before)) last = time;
      before = context;
    });
    return last;
  }

  const Trace& trace_;
  const LaunchTreePlan& plan_;
  Charges& charges_;
  LaunchTree& tree_;
  AttributeReader attributes_;
  TrackId thread_ = kNone;
  std::optional<StepSource> steps_;
  std::optional<StepCursor> cursor_;
  std::vector<OpenCall> open_;
};

const Fold<LaunchTreePlan, Charges> kLaunchTree("launch tree", [](const Trace& trace,
                                                                  const LaunchTreePlan& plan,
                                                                  std::span<const Item> tables,
                                                                  Charges& charges, Worker& worker) {
  Charger charger(trace, plan, charges);
  for_each_launch(trace, tables, plan.scope, worker, [&](const Launch& launch) { charger.charge(launch); });
});

}  // namespace

LaunchTree launch_tree(Executor& executor, const Trace& trace, const LaunchTreePlan& plan) {
  if (!has_launches(trace)) {
    fail(ErrorCode::not_found,
         "{} records no launches of GPU work; record the host's calls together with the GPU's",
         trace.manifest().name);
  }
  LaunchTree tree =
      kLaunchTree.run(executor, trace, plan, all_below(trace.flows().size()), "following launches").tree;
  if (!plan.split_by.empty() && !tree.is_empty() && !tree.has_values()) {
    fail(ErrorCode::not_found,
         "no call that launches GPU work has the attribute \"{}\"; `rankscope slots --attributes` shows "
         "theirs",
         plan.split_by);
  }
  return tree;
}

}  // namespace rankscope
