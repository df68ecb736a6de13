#pragma once

#include <string>
#include <vector>

#include "tests/serving/local_server.h"

namespace rankscope::testing {

/// What names the sample run in place of a file.
inline const std::string kSampleName = "/sample";

/// A run of two ranks with some of all that a store can hold. Rank 0 has enough steps for every part of the
/// index. It takes 600 iterations of 1 us, each with a `solve` of 600 ns and an `MPI_Send` of 200 ns.
ServerSetup sample_run();
/// Writes its store into `folder`.
void import_sample_run(const std::string& folder);

/// Requests that between them read every part of a store, in the protocol's bytes.
std::vector<std::string> sample_requests();
/// The table or frame of an answer as lines, in a form that does not depend on how it was batched.
std::string answer_text(LocalServer& server, const std::string& request);

}  // namespace rankscope::testing
