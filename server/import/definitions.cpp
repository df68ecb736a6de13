#include "server/import/definitions.h"

namespace rankscope {

void merge_function_info(FunctionInfo& info, const FunctionInfo& more) {
  // Any other category says more than compute.
  if (more.category && (!info.category || info.category == Category::compute ||
                        (more.category != Category::compute && more.category < info.category))) {
    info.category = more.category;
  }
  if (more.color && (!info.color || more.color < info.color)) info.color = more.color;
  if (!more.source_file.empty() &&
      (info.source_file.empty() ||
       std::tie(more.source_file, more.source_line) < std::tie(info.source_file, info.source_line))) {
    info.source_file = more.source_file;
    info.source_line = more.source_line;
  }
}

}  // namespace rankscope
