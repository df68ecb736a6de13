#pragma once

#include <string>
#include <vector>

#include "client/picture/canvas.h"

namespace rankscope::client {

/// Measured times by message size, in nanoseconds, and the lines that were fitted to them.
struct FitSeries {
  struct Measured {
    double bytes;
    double low;
    double median;
    double high;
  };
  struct Piece {
    double boundary;
    double nanoseconds;
    double per_byte;
  };

  std::string host;
  std::vector<Measured> points;  // By size.
  std::vector<Piece> pieces;     // By boundary.
};

struct FitPanel {
  std::string title;
  std::vector<FitSeries> series;  // One for each host, in the same order in every panel.
};

/// The panels side by side, with logarithmic axes.
Canvas draw_fits(const Page& page, std::string_view title, const std::vector<FitPanel>& panels);

}  // namespace rankscope::client
