#pragma once

#include "server/base/interner.h"
#include "server/import/growing_tree.h"
#include "server/import/writer_catalog.h"

namespace rankscope {

/// Makes one catalog of several, as if one writer had read all their parts. Tracks that are read in place
/// never come here, since their trace is one part.
class CatalogMerger {
 public:
  /// It writes the tables from the writers' contexts to the merged ones to `spill`.
  explicit CatalogMerger(CheckedFileWriter& spill) : spill_(spill) {}

  Translation add(WriterCatalog writer);
  /// Without its `spill`.
  WriterCatalog finish();

 private:
  void add_calls(WriterCatalog& writer, Translation& numbers);
  void add_processes(WriterCatalog& writer, Translation& numbers);

  CheckedFileWriter& spill_;
  WriterCatalog merged_;
  Interner functions_;
  Interner texts_;
  Interner shared_processes_;
  std::vector<ProcessId> shared_numbers_;
  GrowingTree tree_;
};

}  // namespace rankscope
