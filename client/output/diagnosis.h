#pragma once

#include <string>
#include <vector>

#include "client/output/table_view.h"
#include "common/time.h"
#include "common/words.h"

/// What the forms of a diagnosis for people share.
namespace rankscope::client {

struct Efficiency {
  std::string name;
  std::size_t depth = 0;  // Each is the product of the deeper ones that follow it.
  double share = 0;
};

/// Those that are known.
std::vector<Efficiency> efficiencies_of(const TableOf<tables::diagnose::kRecord>& record);

/// `--from` and `--to`, rounded outwards to about a thousandth of the window's length.
Words rounded_window_words(Interval window);

}  // namespace rankscope::client
