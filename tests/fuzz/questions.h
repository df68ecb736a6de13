#pragma once

#include <cstddef>

#include "tests/fuzz/targets.h"
#include "tests/serving/local_server.h"

namespace rankscope::fuzz {

/// Serialised requests of every kind and form, which suit any trace.
const Seeds& questions();

/// An input is asked only one share of the questions, so that many inputs can be tried.
inline constexpr std::size_t kQuestionShares = 8;

/// Asks share `number` % kQuestionShares. A question that does not suit the trace may be refused; any other
/// failure is thrown.
void ask_share(testing::LocalServer& server, std::size_t number);

}  // namespace rankscope::fuzz
