#pragma once

#include "server/diagnose/account.h"
#include "server/diagnose/delay.h"

namespace rankscope {

/// Processes that wait in a last call such as MPI_Finalize until all have entered it.
struct FinalWaits {
  std::vector<Time> waits;  ///< By the account's processes.
  std::vector<Delay> delays;
};

/// No trace records that call as a collective. But where only neighbours exchange messages, much of a fault's
/// cost arises there, so these waits are followed back like any other. There are no delays unless the trace
/// has dependencies and every process ends in `function`.
FinalWaits follow_final_waits(Query& query, const Question& question, const Account& account,
                              FunctionId function);

}  // namespace rankscope
