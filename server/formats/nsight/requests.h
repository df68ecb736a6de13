#pragma once

#include <memory>

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// One process's share of a message or a collective.
struct Operation {
  enum class Kind : std::uint8_t { none, send, receive, collective };

  Kind kind = Kind::none;
  Channel channel{};
  std::optional<std::uint64_t> bytes;
  CollectiveCall collective{};
};

/// The call in which something happens.
struct MpiCall {
  TrackRef track = TrackRef::none;
  FunctionRef function = FunctionRef::none;
  Interval time;
};

/// Joins non-blocking operations to the calls that start and complete them, and reports all operations to the
/// sink. An export has those calls in different tables, so they meet in an index on disk.
class Requests {
 public:
  explicit Requests(Export& file) : file_(file) {}

  /// A send needs no `completion`.
  void report(const Operation& operation, const MpiCall& start, const MpiCall& completion);

  enum class Step : std::uint8_t {
    post,     ///< MPI_Irecv.
    prepare,  ///< MPI_Recv_init.
    start,    ///< MPI_Start.
    try_end,  ///< MPI_Test and MPI_Waitany, which may list requests that they leave open.
    end,      ///< MPI_Wait.
  };
  /// In any order. A handle may be used again once its operation has ended.
  void add(const Process& process, std::int64_t handle, Step step, const MpiCall& call,
           const Operation& operation = {});
  void finish();

 private:
  Export& file_;
  std::unique_ptr<database::ScratchIndex> steps_;
  std::uint64_t serial_ = 0;
};

}  // namespace rankscope::nsight
