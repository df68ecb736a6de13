#include "server/model/call_tree.h"

#include "common/error.h"

namespace rankscope {

CallTree::CallTree(std::span<const ContextRecord> records, std::span<const Meaning> meanings)
    : records_(records.begin(), records.end()),
      calls_(size()),
      heights_(size()),
      subtree_ends_(size(), size()),
      categories_(size()),
      recursive_(size()) {
  if (records_.empty()) fail(ErrorCode::corrupt, "the call tree has no root");
  records_[kIdle] = {kIdle, kNone};
  std::vector<std::uint32_t> times_on_stack(meanings.size());
  for (ContextId context = 1; context < size(); ++context) {
    const auto [caller, callee] = records_[context];
    ContextId top = context - 1;
    for (; top > caller; top = parent(top)) {
      subtree_ends_[top] = context;
      --times_on_stack[function(top)];
    }
    if (top != caller || callee >= meanings.size() || height(caller) == kMaxDepth) {
      fail(ErrorCode::corrupt, "context {} of the call tree is out of order", context);
    }
    heights_[context] = static_cast<std::uint16_t>(height(caller) + 1);
    max_height_ = std::max(max_height_, height(context));
    give_meaning(context, meanings);
    recursive_[context] = times_on_stack[callee]++ > 0;
  }
  for (ContextId context = size() - 1; context > kIdle; --context)
    calls_[parent(context)].communicates |= calls_[context].communicates;
}

void CallTree::give_meaning(ContextId context, std::span<const Meaning> meanings) {
  const ContextId caller = parent(context);
  const Meaning own = meanings[function(context)];
  const Call outer = calls_[caller];
  // A range on a stream only happens to span the kernels that run meanwhile.
  const bool is_spanned = own.category == Category::gpu && !is_gpu_work(outer.gpu_role) &&
                          (outer.gpu_role == Role::annotation || outer.role == Role::gpu_synchronisation);
  const bool is_task = own.role == Role::task;
  const bool inherits = !is_task && ((waiting(caller) && !is_spanned) || own.category == Category::compute);
  categories_[context] = inherits ? category(caller) : own.category;

  Call& call = calls_[context];
  // What MPI_Send locks or writes is part of sending, but a write that communicates does wait.
  const bool carries_out = !has_own_callees(outer.role) && (waiting(caller) || !is_waiting(own.category));
  call = carries_out && !is_task ? outer : Call{function(context), own.role};
  call.gpu_role = is_gpu_work(outer.gpu_role) && !is_gpu_work(own.gpu_role) ? outer.gpu_role : own.gpu_role;
  call.communicates = involves_other_processes(call.role);
}

std::vector<ContextId> CallTree::cut_at(std::uint32_t most) const {
  std::vector<ContextId> cut(size());
  for (ContextId context = 1; context < size(); ++context) {
    cut[context] = height(context) <= most ? context : cut[parent(context)];
  }
  return cut;
}

CallTree::Overlap CallTree::overlap() const {
  const std::size_t count = size();
  std::call_once(minima_built_, [&] {
    minima_ = heights_;
    minima_.resize(count * std::bit_width(count));
    std::uint16_t* row = minima_.data();
    for (std::size_t half = 1; 2 * half <= count; half *= 2, row += count) {
      for (std::size_t i = 0; i + 2 * half <= count; ++i) row[count + i] = std::min(row[i], row[i + half]);
    }
  });
  Overlap overlap;
  overlap.minima_ = minima_.data();
  overlap.stride_ = count;
  return overlap;
}

}  // namespace rankscope
