#include "server/formats/nsight/nvtx.h"

#include "common/ascii.h"
#include "server/formats/nsight/nccl_payloads.h"

namespace rankscope::nsight {
namespace {

/// Where the first of the details begins that PyTorch appends to an operator's name, or npos.
std::size_t find_detail(std::string_view text, std::size_t from, bool is_first) {
  for (std::size_t at = text.find(", ", from); at != std::string_view::npos; at = text.find(", ", at + 1)) {
    const std::string_view rest = text.substr(at + 2);
    if (rest.starts_with("seq = ") || rest.starts_with("op_id = ") || rest.starts_with("sizes = ")) return at;
    if (!is_first && rest.starts_with("input_op_ids = ")) return at;
  }
  return std::string_view::npos;
}

/// "aten::to, seq = 5, op_id = 9" is a call of "aten::to" with two attributes. Otherwise each call would be a
/// function of its own.
std::string_view take_details(std::string_view text, AttributeList& attributes) {
  const std::size_t first = find_detail(text, 0, true);
  for (std::size_t at = first; at != std::string_view::npos;) {
    const std::size_t equals = text.find(" = ", at);
    const std::string_view name = text.substr(at + 2, equals - at - 2);
    at = find_detail(text, equals + 3, false);
    const std::string_view value = text.substr(equals + 3, at - equals - 3);
    const auto number = number_from<std::int64_t>(value);
    number ? attributes.add(name, *number) : attributes.add(name, value);
  }
  return text.substr(0, first);
}

/// Absent for an event that only names a domain or a category.
std::optional<RowEvent::Use> use_of(std::int64_t event_type) {
  // The higher number of each pair is of an event that was imported from a text file.
  switch (event_type) {
    case 59:  // Pushed and popped.
    case 70:
    case 60:  // Started and ended.
    case 71:
      return RowEvent::Use::call;
    case 34:
    case 65:
      return RowEvent::Use::marker;
    case 39:
      return RowEvent::Use::thread_name;
    default:
      return std::nullopt;
  }
}

}  // namespace

EventTable nvtx_table(TraceDatabase& database, Strings& strings) {
  using Use = RowEvent::Use;
  enum : std::uint8_t { start, end, event_type, tid, text, text_id, payload, first_attribute };
  const Columns columns{"start",       "end",        "eventType",   "globalTid",  "text",
                        "textId",      "binaryData", "uint64Value", "int64Value", "doubleValue",
                        "uint32Value", "int32Value", "floatValue",  "jsonText"};
  const bool has_mpi_tables = database.rough_row_count("MPI_COLLECTIVES_EVENTS") > 0;
  const auto decode = [&strings, columns, has_mpi_tables](const Row& row, RowEvent& event,
                                                          AttributeList& attributes) {
    const std::optional<Use> use = use_of(row.integer_or_zero(event_type));
    if (!use) return false;
    const GlobalId id = global_id(row, tid);
    const auto name_id = row.integer(text_id);
    event = {.use = *use,
             .begin = row.integer(start),
             .end = use == Use::call ? row.integer(end) : std::nullopt,
             .process = id.process_key(),
             .line = id.tid(),
             .name = name_id ? strings.find(name_id) : row.text(text)};
    if (use == Use::call) {
      if (event.name) event.name = take_details(*event.name, attributes);
      event.payload = row.text(payload);
      // Older exports have MPI's calls only as ranges. In newer ones, a range of such a name wraps the call.
      if (has_mpi_tables && lower_case(event.name.value_or("").substr(0, 4)) == "mpi_") event.use = Use::slot;
      if (!event.end) event.use = Use::open_slot;
    }
    if (!event.end) event.end = event.begin;
    attributes.add_columns(columns, row, first_attribute);
    return true;
  };
  return {"NVTX_EVENTS", columns, decode};
}

void read_nvtx(Export& file) {
  NcclPayloads payloads(file.database, file.sink);
  Timeline& timeline = file.timeline;
  std::string_view payload;
  const Timeline::FactsOf facts_of = [&](TrackRef track, const Function& function) {
    return payloads.facts_of(track, function, payload, timeline.attributes());
  };
  file.for_each(nvtx_table(file.database, file.strings), [&](const RowEvent& event) {
    payload = event.payload;
    timeline.add(timeline.process(event.process), event, facts_of);
  });
}

}  // namespace rankscope::nsight
