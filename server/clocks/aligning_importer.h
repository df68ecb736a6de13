#pragma once

#include "server/import/importer.h"

namespace rankscope {

/// An Importer that heeds `ImportOptions::align_clocks`: it opens the trace as recorded, estimates its
/// clocks' errors, and imports a corrected copy, which has a cache of its own. A trace that needs no
/// correction is served as it is.
class AligningImporter {
 public:
  /// Recognises the trace, or throws.
  AligningImporter(Source source, ImportOptions options, RankCache& cache);

  std::shared_ptr<const Trace> open(Executor& executor, const OnProvisional& on_provisional, bool rebuild);
  bool can_rebuild() const { return plain_.can_rebuild(); }

 private:
  std::shared_ptr<const Trace> open_aligned(Executor& executor, bool rebuild);

  Source source_;
  ImportOptions options_;
  Importer plain_;
};

}  // namespace rankscope
