#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/output/table_view.h"
#include "client/picture/fit_plot.h"

namespace rankscope::client {

/// Gathers the tables of a fit, for SimGrid and for a picture.
class FitAnswer {
 public:
  void add(const pb::Table& table);

  bool has_evidence() const;
  /// Options for `smpirun`, or for each host the elements of a platform file; with errors and doubts in
  /// comments.
  std::string for_simgrid() const;
  std::vector<FitPanel> panels() const;

 private:
  struct Fit {
    std::string option;
    std::string value;  // Empty if there is none.
    std::string remark;
    bool has_calls;
    FitSeries series;
  };
  void add_fit(const TableOf<tables::fit::kFits>& batch, std::size_t row);

  std::vector<Fit> fits_;
  std::map<std::pair<std::string, std::string>, std::size_t> places_;  // By host and option.
};

}  // namespace rankscope::client
