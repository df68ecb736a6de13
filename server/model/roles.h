#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/model/collective_kind.h"
#include "server/model/ids.h"

/// What calls are for. Readers and rules decide it at import; no later layer looks at a name.
namespace rankscope {

/// Stores keep these numbers, so new ones go last.
enum class Role : std::uint8_t {
  work,
  annotation,  ///< A range that labels and is no work, like the profiler's own span.
  step,        ///< An iteration that the program marks.
  idle,        ///< A worker that has nothing to do.
  startup,     ///< MPI_Init and MPI_Finalize.
  send,
  synchronous_send,
  buffered_send,
  start_send,
  start_synchronous_send,
  receive,
  start_receive,
  exchange,          ///< MPI_Sendrecv.
  completion,        ///< MPI_Wait: all its time is spent on the one operation that it ends.
  batch_completion,  ///< MPI_Waitall.
  poll,              ///< MPI_Test.
  probe,
  collective,
  barrier,        ///< Between processes.
  communication,  ///< Any other call of a communication library.
  thread_barrier,
  lock,
  io,
  launch,       ///< A host call that starts kernels.
  launch_copy,  ///< A host call that starts a copy, and may wait for it.
  gpu_synchronisation,
  kernel,
  communication_kernel,
  copy,  ///< Or a memset, on the GPU.
  task,  ///< Work that a thread takes up while it is in a barrier.
};
inline constexpr int kRoleCount = static_cast<int>(Role::task) + 1;

/// Where a call runs.
enum class Side : std::uint8_t { host, gpu };

/// What a function's calls are. One name may be a range on the host and its projection on a GPU.
struct Meaning {
  Category category = Category::compute;
  Role role = Role::work;
  Role gpu_role = Role::kernel;
  CollectiveKind collective = CollectiveKind::other;  ///< The one that it carries out or starts.

  Role role_on(Side side) const { return side == Side::gpu ? gpu_role : role; }
  bool operator==(const Meaning&) const = default;
};

/// What a source says of a function. `Rules` weigh it against the name.
struct MeaningHints {
  std::optional<Category> category;
  std::optional<Role> role;
  std::optional<Role> gpu_role;
  std::optional<Meaning> settled;  ///< By an earlier import. Only the user's own rules change it.

  /// The result does not depend on the order in which hints arrive.
  void merge(const MeaningHints& more);
};

/// As users write and read them.
std::string_view category_name(Category category);
std::string_view role_name(Role role);
std::optional<Category> category_named(std::string_view name);
std::optional<Role> role_named(std::string_view name);

Category category_of(Role role);

/// The one definition of waiting: time in or below such a call.
constexpr bool is_waiting(Category category) {
  return category == Category::communication || category == Category::synchronisation;
}
constexpr bool is_gpu_work(Role role) {
  return role == Role::kernel || role == Role::communication_kernel || role == Role::copy;
}
/// Whether time in such a call is no work, but only has a name. On a GPU that is all but its work.
constexpr bool is_label(Role role, Side side) {
  return side == Side::gpu ? !is_gpu_work(role) : role == Role::annotation;
}
/// Whether a call is a whole collective of a known kind, from the member's arrival to its release.
constexpr bool is_collective_call(Meaning meaning) {
  return (meaning.role == Role::collective || meaning.role == Role::barrier) &&
         meaning.collective != CollectiveKind::other;
}
/// Whether the call ends operations that others began.
constexpr bool completes_requests(Role role) {
  return role == Role::completion || role == Role::batch_completion || role == Role::poll;
}
/// Whether it can wait for another process, unlike a lock or a wait for the GPU.
constexpr bool involves_other_processes(Role role) {
  return (role >= Role::startup && role <= Role::communication) || role == Role::communication_kernel;
}
/// Whether its callees are calls of the program, and not the way in which a library carries it out.
constexpr bool has_own_callees(Role role) {
  return role == Role::work || role == Role::annotation || role == Role::step || role == Role::task;
}
/// The role of a function in a message or a collective, which may be a host call or a kernel.
constexpr Role communicating_role(Meaning meaning) {
  const bool is_kernel =
      !involves_other_processes(meaning.role) && meaning.gpu_role == Role::communication_kernel;
  return is_kernel ? meaning.gpu_role : meaning.role;
}

}  // namespace rankscope
