#include "server/model/call_tree.h"

#include "common/error.h"

namespace rankscope {

std::size_t CallTree::minima_count(std::size_t contexts) {
  const std::size_t blocks = contexts / kBlock;
  return contexts > kMostInOneTable ? contexts * kShortRows + blocks * std::bit_width(blocks)
                                    : contexts * std::bit_width(contexts);
}

std::size_t CallTree::table_bytes(std::size_t contexts) {
  static_assert(std::has_unique_object_representations_v<Call>);
  return contexts * (sizeof(ContextRecord) + sizeof(Call) + sizeof(ContextId) + sizeof(Category)) +
         minima_count(contexts) * sizeof(std::uint16_t);
}

void CallTree::use_tables(std::string_view tables, std::size_t contexts) {
  tables_ = tables;
  size_ = static_cast<std::uint32_t>(contexts);
  records_ = reinterpret_cast<ContextRecord*>(const_cast<char*>(tables.data()));
  calls_ = reinterpret_cast<Call*>(records_ + contexts);
  subtree_ends_ = reinterpret_cast<ContextId*>(calls_ + contexts);
  heights_ = reinterpret_cast<std::uint16_t*>(subtree_ends_ + contexts);
  categories_ = reinterpret_cast<Category*>(heights_ + minima_count(contexts));
}

template <class Visit>
void CallTree::for_each_minimum(Visit visit) const {
  const auto fill_rows = [&](std::uint16_t* row, std::size_t count, std::size_t longest) {
    for (std::size_t half = 1; 2 * half <= longest; half *= 2, row += count) {
      for (std::size_t i = 0; i + 2 * half <= count; ++i)
        visit(row[count + i], std::min(row[i], row[i + half]));
    }
  };
  const std::size_t count = size();
  if (count <= kMostInOneTable) return fill_rows(heights_, count, count);
  fill_rows(heights_, count, kBlock);
  std::uint16_t* const blocks = heights_ + kShortRows * count;
  for (std::size_t block = 0; block < count / kBlock; ++block)
    visit(blocks[block], (blocks - count)[block * kBlock]);
  fill_rows(blocks, count / kBlock, count / kBlock);
}

CallTree::CallTree(std::span<const ContextRecord> records, std::span<const Meaning> meanings)
    : own_tables_(table_bytes(records.size()) / sizeof(std::uint64_t) + 1) {
  if (records.empty()) fail(ErrorCode::corrupt, "the call tree has no root");
  use_tables({reinterpret_cast<const char*>(own_tables_.data()), table_bytes(records.size())},
             records.size());
  std::ranges::copy(records, records_);
  std::fill_n(subtree_ends_, size(), size());
  records_[kIdle] = {kIdle, kNone};
  calls_[kIdle] = {};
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
    calls_[context].recursive = times_on_stack[callee]++ > 0 ? 1 : 0;
  }
  for (ContextId context = size() - 1; context > kIdle; --context)
    calls_[parent(context)].communicates |= calls_[context].communicates;
  for_each_minimum([](std::uint16_t& entry, std::uint16_t least) { entry = least; });
}

CallTree::CallTree(std::string_view tables, std::size_t contexts, std::size_t functions) {
  bool sound = contexts > 0 && contexts < kNone && tables.size() == table_bytes(contexts) &&
               reinterpret_cast<std::uintptr_t>(tables.data()) % alignof(std::uint64_t) == 0;
  if (sound) use_tables(tables, contexts);
  for (ContextId context = 0; sound && context < size(); ++context) {
    sound = is_sound(context, functions);
    max_height_ = std::max(max_height_, height(context));
  }
  unsigned differences = 0;
  for_each_minimum([&](std::uint16_t entry, std::uint16_t least) { differences |= entry ^ least; });
  if (!sound || differences != 0) fail(ErrorCode::corrupt, "the tables of the call tree are damaged");
}

/// Requires the contexts before it to be sound.
bool CallTree::is_sound(ContextId context, std::size_t functions) const {
  const auto [caller, callee] = records_[context];
  const Call call = calls_[context];
  const ContextId end = subtree_end(context);
  if (static_cast<int>(category(context)) >= kCategoryCount || end <= context || end > size() ||
      static_cast<int>(std::max(call.role, call.gpu_role)) >= kRoleCount ||
      (end > context + 1 && parent(context + 1) != context))
    return false;
  if (context == kIdle)
    return caller == kIdle && callee == kNone && call.function == kNone && height(kIdle) == 0 &&
           end == size();
  return caller < context && callee < functions && call.function < functions &&
         height(context) == height(caller) + 1 &&
         (end == subtree_end(caller) || (end < subtree_end(caller) && parent(end) == caller));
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
  call.communicates = involves_other_processes(call.role) ? 1 : 0;
}

std::vector<ContextId> CallTree::cut_at(std::uint32_t most) const {
  std::vector<ContextId> cut(size());
  for (ContextId context = 1; context < size(); ++context) {
    cut[context] = height(context) <= most ? context : cut[parent(context)];
  }
  return cut;
}

}  // namespace rankscope
