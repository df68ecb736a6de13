#pragma once

#include <functional>

#include "common/error.h"
#include "server/base/job.h"

namespace rankscope::sql {

/// For code that wants an executor or a worker only to be cancelled. A statement runs on any rank, so it has
/// sometimes the one and sometimes the other, and reports its progress itself.
class Checker final : public Executor, public Worker {
 public:
  /// `check` must outlive it.
  explicit Checker(const std::function<void()>& check) : check_(check) {}

  void check() const override { check_(); }
  void progress(std::string_view /*stage*/, double /*fraction*/) override { check(); }
  void progress(double /*fraction*/) override { check(); }
  std::uint32_t ranks() const override { return 1; }
  unsigned number() const override { return 0; }

  void run(const Job& /*job*/, const std::function<void(std::string)>& /*on_result*/) override { refuse(); }
  Rank& front() override { refuse(); }
  void send(std::string /*result*/) override { refuse(); }

 private:
  [[noreturn]] static void refuse() {
    fail(ErrorCode::internal, "internal error: a table of a statement needs other ranks");
  }

  const std::function<void()>& check_;
};

}  // namespace rankscope::sql
