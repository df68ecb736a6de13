#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "client/cli/command.h"

namespace rankscope::client {

/// All tables of an answer that is known to be small, for commands that draw it or show only parts.
class WholeAnswer {
 public:
  WholeAnswer(Invocation& invocation, const pb::Request& request);

  /// The unnamed single record.
  TableView record() const;
  void for_each_row(std::string_view table,
                    const std::function<void(const TableView&, std::size_t)>& visit) const;
  /// Prints the record and these tables.
  void print(Invocation& invocation, std::initializer_list<std::string_view> tables) const;

 private:
  std::vector<pb::Table> batches_;
};

}  // namespace rankscope::client
