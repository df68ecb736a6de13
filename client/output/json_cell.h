#pragma once

#include "client/output/table_view.h"
#include "common/json_writer.h"

namespace rankscope::client {

/// A cell as `--format json` has it.
JsonWriter& write_json_cell(JsonWriter& json, const ColumnView& column, std::size_t row);

}  // namespace rankscope::client
