#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "common/intervals.h"
#include "server/formats/input/input_stream.h"

namespace rankscope {

/// Finds where a file's real activity lies, when a few timestamps may be absurd, from a small histogram.
class Activity {
 public:
  struct Verdict {
    Interval real;
    std::uint64_t absurd = 0;  ///< Timestamps outside it.
    Time farthest = 0;         ///< The distance of the worst of them.
    std::uint64_t offset = 0;  ///< Of the first of them in the file.

    /// Warns of absurd timestamps, and makes the view open on what is real of `recorded`.
    void report(Interval recorded, const InputStream& input, TraceSink& sink) const;
  };

  /// Counts a timestamp of the event at `offset`. A `doubtful` one, such as an exact 0, has no say in what is
  /// real.
  void add(Time time, bool doubtful, std::uint64_t offset) {
    if (latest_bin_ == nullptr || time >> shift_ != latest_key_) select_bin(time, offset);
    Bin& bin = *latest_bin_;
    bin.span = hull_of(bin.span, {time, time});
    ++bin.count;
    bin.weight += doubtful ? 0 : 1;
  }

  bool empty() const { return bins_.empty(); }
  /// These require a timestamp.
  Time earliest() const { return bins_.begin()->second.span.begin; }
  Verdict verdict() const;

 private:
  struct Bin {
    Interval span;
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    std::uint64_t weight = 0;

    void absorb(const Bin& other);
  };

  void select_bin(Time time, std::uint64_t offset);

  std::map<Time, Bin> bins_;
  int shift_ = 36;  ///< Bins start at about a minute, and double when there are too many.
  Time latest_key_ = 0;
  Bin* latest_bin_ = nullptr;
};

}  // namespace rankscope
