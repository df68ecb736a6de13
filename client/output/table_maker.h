#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/table.pb.h"

namespace rankscope::client {

/// Makes a small table on this side, so that it is printed like those of the server. Each call adds the next
/// value of the named column, which it makes when it is new.
class TableMaker {
 public:
  static TableMaker record(const std::string& name = "");
  static TableMaker list(const std::string& name = "");

  TableMaker& integer(std::string_view column, std::optional<std::int64_t> value,
                      pb::Column::Kind kind = pb::Column::INTEGER);
  TableMaker& boolean(std::string_view column, bool value);
  TableMaker& text(std::string_view column, std::string_view value);
  TableMaker& texts(std::string_view column, const std::vector<std::string>& values);
  /// Marks the newest column as meant for programs.
  TableMaker& detail();

  const pb::Table& table() const { return table_; }

 private:
  pb::Column& next_value(std::string_view name, pb::Column::Kind kind);

  pb::Table table_;
};

}  // namespace rankscope::client
