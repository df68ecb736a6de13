#pragma once

#include <string>
#include <vector>

#include "server/formats/registry.h"
#include "tests/fuzz/checking_sink.h"

namespace rankscope::testing {

/// The role on that side of each of `functions`, once the trace has been read.
inline std::vector<std::string> roles_in(const std::string& path, Side side,
                                         const std::vector<std::string>& functions) {
  const auto reader = open_reader({path}, {});
  fuzz::CheckingSink sink;
  const std::size_t parts = reader->part_sizes().size();
  for (std::size_t part = 0; part < parts; ++part) reader->read(part, sink);
  std::vector<std::string> roles;
  roles.reserve(functions.size());
  for (const std::string& name : functions)
    roles.emplace_back(role_name(sink.meaning(sink.function(name)).role_on(side)));
  return roles;
}

}  // namespace rankscope::testing
