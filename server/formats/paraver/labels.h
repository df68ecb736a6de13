#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/input/input_stream.h"

namespace rankscope::paraver {

/// What the .pcf file calls the numbers of a trace, and the .row file its nodes and threads.
class Labels {
 public:
  void read_pcf(InputStream& input);
  void read_row(InputStream& input);

  /// These make up a name where there is no label.
  std::string state(std::uint64_t number) const;
  std::string type(std::uint64_t number) const;
  /// These are empty where there is none. Nodes count from 1, and threads from 0.
  std::string_view value(std::uint64_t type, std::uint64_t number) const;
  std::string_view node(std::uint64_t number) const;
  std::string_view thread(std::uint64_t index) const;

  const std::vector<std::string>& threads() const { return threads_; }

  std::optional<std::uint32_t> state_color(std::uint64_t number) const;
  bool empty() const { return states_.empty() && types_.empty(); }
  bool has_states() const { return !states_.empty(); }
  bool has_type(std::uint64_t number) const { return types_.contains(number); }
  /// How many labels were too long for a name. They are cut here, so that the shares do not each count them.
  std::uint64_t cut_count() const { return cut_count_; }

 private:
  struct Type {
    std::string label;
    std::vector<std::size_t> lists;  ///< The sections that name it, as places in `values_`.
  };

  std::string_view cut_to_fit(std::string_view label);

  std::uint64_t cut_count_ = 0;
  std::map<std::uint64_t, std::string> states_;
  std::map<std::uint64_t, std::uint32_t> state_colors_;
  std::map<std::uint64_t, Type> types_;
  std::vector<std::map<std::uint64_t, std::string>> values_;  ///< One for each EVENT_TYPE section.
  std::vector<std::string> nodes_;
  std::vector<std::string> threads_;
};

}  // namespace rankscope::paraver
