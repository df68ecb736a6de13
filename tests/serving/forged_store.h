#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace rankscope::testing {

/// The files of a store without their checksums, so that they can be changed unnoticed.
struct StorePayloads {
  std::uint64_t id = 0;
  std::map<std::string, std::string> files;  ///< By name.

  static StorePayloads of_sample_run();
};

/// Writes the store with right checksums, and asks it every sample request. Returns how many were refused.
/// Throws if it does not open.
int ask_everything(const StorePayloads& store);

}  // namespace rankscope::testing
