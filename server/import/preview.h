#pragma once

#include <functional>
#include <memory>

#include "server/store/trace.h"

/// A preview is a small store of the beginnings of a few parts, which is shown while the whole is imported.
/// Its tracks and contexts have numbers of their own.
namespace rankscope {

struct BuildRequest;

/// Imports it with an executor of one rank, whose cache then holds it. It may be called on any thread, also
/// after the import has ended.
using PreviewMaker = std::function<std::shared_ptr<const Trace>(Executor&)>;

/// Empty if the whole trace would take little longer, or its reader cannot stop early.
PreviewMaker preview_maker(const BuildRequest& whole);

}  // namespace rankscope
