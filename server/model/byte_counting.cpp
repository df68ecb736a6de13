#include "server/model/byte_counting.h"

#include <algorithm>

namespace rankscope {
namespace {

MemberBytes mirrored(MemberBytes bytes) { return {bytes.received, bytes.sent}; }

/// With MPI_IN_PLACE a member leaves its own block out, and no record says so. So `total` is `members` blocks
/// or one fewer. Fewer is taken only where that alone gives whole bytes, or whole words: MPI's usual types
/// are multiples of 4 bytes.
bool is_in_place(std::uint64_t total, std::uint64_t members) {
  if (members < 2) return false;
  for (const std::uint64_t unit : {4, 1}) {
    if (total % (members * unit) == 0) return false;
    if (total % ((members - 1) * unit) == 0) return true;
  }
  return false;
}

/// A total that is no whole number of blocks was not multiplied.
std::uint64_t block_of(std::uint64_t total, std::uint64_t members) {
  if (is_in_place(total, members)) return total / (members - 1);
  return total % members == 0 ? total / members : total;
}

/// Member i of n counts n - i blocks as sent and i + 1 as received; one fewer of each if it leaves out its
/// own.
std::uint64_t block_of_scan(MemberBytes bytes, std::uint64_t members, bool is_exclusive) {
  const std::uint64_t total = bytes.sent + bytes.received;
  const std::uint64_t block = total / (members + 1);
  const bool has_own = !is_exclusive && block > 0 && total % (members + 1) == 0 && bytes.sent % block == 0 &&
                       std::min(bytes.sent, bytes.received) > 0;
  return has_own || members < 2 ? block : total / (members - 1);
}

/// A root that sent nothing to itself gathered in place.
MemberBytes gathered_by_root(MemberBytes bytes, std::uint64_t members) {
  if (bytes.sent > 0 || members < 2) return bytes;
  const std::uint64_t block = bytes.received / (members - 1);
  return {block, bytes.received + block};
}

MemberBytes gathered_by_all(MemberBytes bytes, std::uint64_t members) {
  const std::uint64_t block = block_of(bytes.sent, members);
  return {block, bytes.received + (is_in_place(bytes.sent, members) ? block : 0)};
}

MemberBytes from_each_peer(CollectiveKind kind, std::uint64_t members, bool is_root, MemberBytes bytes) {
  using enum CollectiveKind;
  if (kind == allreduce) return {block_of(bytes.sent, members), block_of(bytes.received, members)};
  if (plain_kind(kind) == allgather) return gathered_by_all(bytes, members);
  if (plain_kind(kind) == reduce_scatter) return mirrored(gathered_by_all(mirrored(bytes), members));
  if (kind == alltoall) {
    return {gathered_by_all({bytes.sent, bytes.sent}, members).received,
            gathered_by_all(bytes, members).received};
  }
  if (kind == scan || kind == exscan) {
    const std::uint64_t block = block_of_scan(bytes, members, kind == exscan);
    return {block, block};
  }
  if (!is_root) return bytes;
  if (kind == gather) return gathered_by_root(bytes, members);
  if (kind == scatter) return mirrored(gathered_by_root(mirrored(bytes), members));
  if (kind == bcast) return {gathered_by_root(mirrored(bytes), members).sent, 0};
  if (kind != reduce) return bytes;
  const std::uint64_t block = gathered_by_root(bytes, members).sent;
  return {block, block};
}

/// MPI ignores some counts, such as those of MPI_IN_PLACE, so only the others are used.
MemberBytes from_arguments(CollectiveKind kind, std::uint64_t members, bool is_root, MemberBytes bytes) {
  using enum CollectiveKind;
  const auto [sent, received] = bytes;
  if (kind == allgather) return {received, members * received};
  if (kind == alltoall) return {members * received, members * received};
  if (kind == reduce_scatter) return {sent, received / members};
  if (!is_root && (kind == reduce || plain_kind(kind) == gather)) return {sent, 0};
  if (!is_root && (kind == bcast || plain_kind(kind) == scatter)) return {0, received};
  if (kind == bcast) return {sent, 0};
  if (kind == gather) return {received, members * received};
  if (kind == scatter) return {members * sent, sent};
  return bytes;
}

}  // namespace

MemberBytes buffer_bytes(ByteCounting counting, CollectiveKind kind, std::uint64_t members, bool is_root,
                         MemberBytes recorded) {
  if (counting == ByteCounting::buffers || members == 0 || recorded == MemberBytes{}) return recorded;
  return counting == ByteCounting::each_peer ? from_each_peer(kind, members, is_root, recorded)
                                             : from_arguments(kind, members, is_root, recorded);
}

}  // namespace rankscope
