#pragma once

#include <optional>

#include "server/diagnose/causes.h"

namespace rankscope {

/// The figures of the POP hierarchy. Each is absent where it has no meaning.
struct Efficiency {
  std::optional<double> parallel;  ///< load_balance * communication, and also process * thread.
  std::optional<double> load_balance;
  std::optional<double> communication;  ///< serialisation * transfer.
  std::optional<double> serialisation;
  std::optional<double> transfer;
  std::optional<double> process;
  std::optional<double> thread;  ///< thread_load_balance * thread_synchronisation.
  std::optional<double> thread_load_balance;
  std::optional<double> thread_synchronisation;
};

Efficiency efficiency_of(const Account& account, const Causes& causes);

}  // namespace rankscope
