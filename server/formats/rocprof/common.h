#pragma once

#include "server/formats/database/rows_by_key.h"
#include "server/formats/database/timeline.h"

/// What holds for both of AMD's schemas.
namespace rankscope::rocprof {

using database::AttributeList;
using database::Columns;
using database::EventTable;
using database::Process;
using database::Row;
using database::RowEvent;
using database::RowsByKey;
using database::SlotKind;
using database::Strings;
using database::TableVisitor;
using database::Timeline;
using database::TraceDatabase;

/// ROCm carries out memsets and many copies with kernels of its own.
inline SlotKind kind_of_kernel(std::optional<std::string_view> name) {
  const bool copies =
      name && (name->starts_with("__amd_rocclr_fill") || name->starts_with("__amd_rocclr_copy"));
  return copies ? SlotKind::copy : SlotKind::kernel;
}

/// Times count from the host's boot, so 0 is one that was never taken.
inline std::optional<Time> boot_time(std::optional<Time> time) {
  return time && *time > 0 && is_valid_time(*time) ? time : std::nullopt;
}

}  // namespace rankscope::rocprof
