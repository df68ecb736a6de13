#pragma once

#include <functional>

#include "client/lib/link.h"

namespace rankscope::client {

/// The far end of an ssh connection: opens a link, writes the marker, and then joins the link to the standard
/// streams, adding the token to the Hello. When stdin closes it ends, even while a job is still queued.
void bridge_standard_streams(const std::function<Link()>& open);

}  // namespace rankscope::client
