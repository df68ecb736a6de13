#pragma once

#include "client/cli/command.h"

namespace rankscope::client {

/// Runs the words after `rankscope`, and returns the exit status. Failures are thrown.
int run_program(const Words& arguments, Output& out);

/// Runs a query whose words name no source, as in a batch, in the format that `invocation` has. Failures are
/// thrown.
void run_query(const Words& words, Invocation& invocation);

}  // namespace rankscope::client
