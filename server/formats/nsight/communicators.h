#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// An MPI communicator, as one of its members sees it.
struct Communicator {
  std::uint64_t number = 0;  ///< The same in the files of all its members.
  TextRef name = TextRef::none;
  std::uint32_t size = 0;
  std::uint32_t own_rank = 0;          ///< In it.
  bool keeps_ranks = false;            ///< Its ranks are those of the job.
  std::vector<std::uint32_t> members;  ///< Otherwise their ranks in the job, or empty if those are unknown.

  std::optional<std::uint32_t> rank_in_job(std::optional<std::int64_t> member) const;
};

class Communicators {
 public:
  explicit Communicators(Export& file);

  /// The column by which the tables of calls name a communicator.
  std::string_view id_column() const { return id_column_; }
  /// Null if unknown. A handle is an address, which a later communicator may have again.
  const Communicator* find(std::optional<std::uint32_t> rank, std::optional<std::int64_t> id,
                           Time time) const;
  std::optional<std::uint32_t> ranks_in_job() const { return ranks_in_job_; }

 private:
  void add(const Row& row, TraceSink& sink);

  std::string_view id_column_;
  std::optional<std::uint32_t> ranks_in_job_;
  /// By rank, id and time of creation. Absent for one that cannot be told from others.
  std::map<std::tuple<std::uint32_t, std::int64_t, Time>, std::optional<Communicator>> known_;
};

}  // namespace rankscope::nsight
