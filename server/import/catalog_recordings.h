#pragma once

#include <map>

#include "server/import/catalog_draft.h"

/// How the files that processes wrote by themselves fit together.
namespace rankscope {

/// Leaves out copies of other files, and files into which others were merged. Each gets a warning.
void leave_out_repeated_files(CatalogDraft& draft);

void warn_of_missing_ranks(CatalogDraft& draft);

/// Tells apart the files that claim one rank. Requires that the parts have been placed.
class Recordings {
 public:
  struct Place {
    std::uint32_t replica = 0;  ///< Above 0, it is another process that ran at the same time.
    std::uint32_t turn = 0;     ///< How many files of its process precede it.
  };

  /// Warns of replicas and of several runs, gives each part its run, and puts the focus on the last.
  explicit Recordings(CatalogDraft& draft);
  Place of(const ProcessInfo& process) const;

 private:
  std::map<std::pair<std::uint32_t, std::uint32_t>, Place> places_;  ///< By rank and recording.
};

}  // namespace rankscope
