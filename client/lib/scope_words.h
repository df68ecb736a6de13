#pragma once

#include "common/words.h"
#include "proto/scope.pb.h"

/// The options of the command line that stand for the parts of a request.
namespace rankscope::client {

Words words_of(const pb::Window& window);

/// Throws if it has an order or a page, or a name that the command line would read in another syntax.
Words words_of(const pb::Selection& selection);

}  // namespace rankscope::client
