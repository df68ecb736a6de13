#pragma once

#include "client/cli/command.h"

namespace rankscope::client {

/// Runs the words after `rankscope`, and returns the exit status. Failures are thrown.
int run_program(const Words& arguments, Output& out);

/// Runs one line of a batch, which answers in JSON. Failures are thrown.
void run_batch_line(const Words& words, Access& access, Output& out);

}  // namespace rankscope::client
