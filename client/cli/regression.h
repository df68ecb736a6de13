#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/output/table_view.h"
#include "proto/rankscope.pb.h"

namespace rankscope::client {

/// Reads "5%" as 0.05.
double parse_growth(std::string_view text);

/// Finds the greatest growth in the tables of a comparison, as docs/compare.md defines it.
class RegressionFinder {
 public:
  /// With `by_function`, each function counts against its own inclusive time, and the run does not.
  explicit RegressionFinder(bool by_function) : by_function_(by_function) {}

  void add(const pb::Table& table);
  /// Throws if a side has no time, or a part of a run is missing: what was not measured looks fast.
  void require_evidence(const pb::Info& base, const pb::Info& now) const;
  /// A sentence, if something grew by more than this share.
  std::optional<std::string> above(double limit) const;
  bool has_functions() const { return has_functions_; }

 private:
  void add_summary(const TableOf<tables::compare::kRecord>& summary);
  void note(std::string_view what, std::int64_t change, std::int64_t whole, std::string_view of_what);

  bool by_function_;
  bool has_functions_ = false;
  bool is_shorter_ = false;
  std::int64_t base_active_ = 0;
  std::int64_t new_active_ = 0;
  double growth_ = 0;
  std::string sentence_;
};

}  // namespace rankscope::client
