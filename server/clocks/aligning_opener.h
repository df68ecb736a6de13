#pragma once

#include "server/import/trace_opener.h"

namespace rankscope {

/// An TraceOpener that heeds `ImportOptions::align_clocks`: it opens the trace as recorded, estimates its
/// clocks' errors, and imports a corrected copy, which has a cache of its own. A trace that needs no
/// correction is served as it is.
class AligningOpener {
 public:
  /// Recognises the trace, or throws.
  AligningOpener(Source source, ImportOptions options, RankCache& cache);

  std::shared_ptr<const Trace> open(Executor& executor, const EarlyViews& early, bool rebuild);
  bool can_rebuild() const { return plain_.can_rebuild(); }

 private:
  std::shared_ptr<const Trace> open_aligned(Executor& executor, bool rebuild);

  Source source_;
  ImportOptions options_;
  TraceOpener plain_;
};

}  // namespace rankscope
