#pragma once

#include <cstdint>
#include <string_view>

#include "server/formats/paje/types.h"

// What particular programs put in their Paje files, beyond the format.
namespace rankscope::paje {

/// SimGrid draws the platform as links at time 0.
inline bool is_wiring(const Value& value, Time time) {
  return time == 0 && (value.name == "topology" || value.name == "G");
}

/// The MPI tag in an SMPI link's key or an EZTrace link's value, or `kNoTag`. `key` must lie in the input's
/// window.
std::int64_t tag_of_link(const Type& type, const Value& value, std::string_view key);

/// The name of the file's producer if that one counts in milliseconds; else empty.
std::string_view producer_in_milliseconds(NameSpace<Type>& types);

}  // namespace rankscope::paje
