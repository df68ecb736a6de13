#pragma once

#include <vector>

#include "server/store/cell_scanner.h"
#include "server/store/row.h"

namespace rankscope {

/// Draws cells from changes that are about as many as they are: too few for the index to keep tiles of them,
/// and too many for CellScanner, whose every branch is then a guess. It gives the same cells.
///
/// In most cells one change takes more than half of the active time, and so wins at every fork. One pass
/// without branches draws those, and notes the others for a search of their heavy paths. Not thread-safe.
class DenseCells {
 public:
  /// Both helpers must outlive it.
  DenseCells(const CallTree& tree, CellScanner& scanner, HeavyPath& heavy_path)
      : tree_(tree), scanner_(scanner), heavy_path_(heavy_path) {}

  /// Whether it can draw the range, and is quicker at that.
  bool suits(const ChangeList& changes, const CellRange& range) const;
  /// `changes` are those of the range. It writes cells up to a multiple of `Row::kShortRun`.
  void paint(const ChangeList& changes, const CellRange& range, const CellPlanes& cells);

 private:
  /// A cell that no change has won.
  struct Contested {
    std::uint32_t last;  ///< The last change that begins in it.
    ContextId shown;
  };

  /// Returns the others.
  std::span<Contested> paint_clear_winners(const ChangeList& changes, const CellRange& range);
  void decide(std::span<Contested> contested, const ChangeList& changes, const CellRange& range);

  const CallTree& tree_;
  CellScanner& scanner_;
  HeavyPath& heavy_path_;
  std::vector<std::uint8_t> filled_shares_;  ///< By context. Made on first use.
  std::vector<std::uint32_t> words_;         ///< For each cell, its context << 8 | its shares.
  std::vector<Contested> contested_;
  std::vector<ContextTime> mixtures_;
  std::vector<HeavyPath::Question> questions_;
};

}  // namespace rankscope
