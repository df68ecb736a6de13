#include "server/store/cell_scanner.h"

namespace rankscope {

void CellScanner::sort_contexts(std::span<ContextTime> touched) {
  constexpr std::size_t kFew = 8;
  if (touched.size() > kFew) {
    std::ranges::sort(touched, {}, &ContextTime::context);
    return;
  }
  // Insertion without a branch on the order, which is random.
  for (std::size_t sorted = 1; sorted < touched.size(); ++sorted) {
    ContextId greatest = touched[sorted].context;
    for (ContextTime& entry : touched.first(sorted)) {
      const ContextId here = entry.context;
      entry.context = std::min(here, greatest);
      greatest = std::max(here, greatest);
    }
    touched[sorted].context = greatest;
  }
}

}  // namespace rankscope
