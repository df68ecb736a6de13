#pragma once

#include "server/formats/nsight/export.h"

namespace rankscope::nsight {

/// Kernels, graphs, copies and memsets.
void read_gpu_work(Export& file);

/// The calls of CUDA, of the libraries above it, and of the C library.
void read_library_calls(Export& file);

}  // namespace rankscope::nsight
