#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// Kernels, graphs, copies and memsets.
void list_gpu_work(Strings& strings, const TableVisitor& visit);

/// The calls of CUDA, of the libraries above it, and of the C library.
void list_library_calls(Strings& strings, const TableVisitor& visit);

}  // namespace rankscope::nsight
