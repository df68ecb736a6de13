#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string name;
  std::function<Seeds()> seeds;
  /// May throw an Error to refuse the input. An internal error, or any other exception, is a fault.
  std::function<void(std::string_view input)> run;
};

std::vector<Target> reader_targets();
Target store_target();
Target framing_target();
Target requests_target();

}  // namespace rankscope::fuzz
