#pragma once

#include "server/diagnose/account.h"
#include "server/diagnose/delay.h"

namespace rankscope {

/// Explains, from times alone, the waiting for which the trace names no partner: that of samples, of calls
/// that the tracer did not match, in MPI_Finalize, and after a process has ended early. Whoever waits least
/// is compared with the usual waiter, and is charged only as far as it really worked more. Marks in the
/// account what it has explained.
void estimate_causes(Query& query, const Question& question, Account& account, std::vector<Delay>& delays);

}  // namespace rankscope
