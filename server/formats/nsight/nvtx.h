#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// The ranges, marks and thread names that the program and its libraries gave through NVTX.
EventTable nvtx_table(TraceDatabase& database, Strings& strings);
void read_nvtx(Export& file);

}  // namespace rankscope::nsight
