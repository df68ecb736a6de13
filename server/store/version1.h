#pragma once

#include <string_view>

#include "server/base/job.h"
#include "server/store/layout.h"

/// All that is known about stores of format version 1.
namespace rankscope {

/// `bytes` follow the header.
Manifest read_version1_manifest(std::string_view bytes);

/// Derives what version 2 adds, writes it to the new data file `number` of `draft`, and returns the manifest
/// that lists it. The folder must hold the store's data files, or links to them; they are only read.
Manifest migrate_version1(Executor& executor, const StoreRef& draft, Manifest manifest, std::uint32_t number);

}  // namespace rankscope
