#pragma once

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
  template <const TableSpec& kTable>
  TableOf<kTable> record() const {
    return TableOf<kTable>(record_batch());
  }
  template <const TableSpec& kTable, class Visit>
  void for_each_row(const Visit& visit) const {
    for (const pb::Table& batch : batches_) client::for_each_row<kTable>(batch, visit);
  }
  /// Prints the record and these tables.
  void print(Invocation& invocation, std::initializer_list<std::string_view> tables) const;

 private:
  const pb::Table& record_batch() const;

  std::vector<pb::Table> batches_;
};

}  // namespace rankscope::client
