#include "server/formats/nsight/nvtx.h"

#include <array>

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
std::string_view take_details(std::string_view text, database::AttributeList& attributes) {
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

class NvtxReader {
 public:
  explicit NvtxReader(Export& file)
      : file_(file),
        timeline_(file.timeline),
        payloads_(file.database, file.sink),
        has_mpi_tables_(file.database.rough_row_count("MPI_COLLECTIVES_EVENTS") > 0) {}

  void read_all() {
    file_.for_each("NVTX_EVENTS", columns_, [&](const Row& row) {
      // The higher number of each pair is of an event that was imported from a text file.
      switch (row.integer(event_type).value_or(0)) {
        case 59:  // Pushed and popped.
        case 70:
        case 60:  // Started and ended.
        case 71:
          return read_range(row);
        case 34:
        case 65:
          return read_mark(row);
        case 39:
          file_.process(global_id(row, tid)).thread_names[global_id(row, tid).tid()] =
              text_of(row).value_or("");
          return;
        default:  // These only name a domain or a category.
          return;
      }
    });
  }

 private:
  enum : std::uint8_t { start, end, event_type, tid, text, text_id, payload, first_attribute };

  std::optional<std::string_view> text_of(const Row& row) {
    const auto id = row.integer(text_id);
    return id ? file_.strings.find(id) : row.text(text);
  }

  void read_mark(const Row& row) {
    const auto time = timeline_.interval(row.integer(start), row.integer(start));
    if (!time) return;
    const GlobalId id = global_id(row, tid);
    timeline_.attributes(TrackRef::none).add_columns(columns_, row, first_attribute);
    timeline_.add_marker({time->begin, timeline_.thread(file_.process(id), id.tid())},
                         text_of(row).value_or(""));
  }

  void read_range(const Row& row) {
    const std::optional<Time> closed = row.integer(end);
    const auto time = timeline_.interval(row.integer(start), closed ? closed : row.integer(start));
    if (!time) return;
    const GlobalId id = global_id(row, tid);
    Process& process = file_.process(id);
    const TrackRef track = timeline_.thread(process, id.tid());
    std::optional<std::string_view> name = text_of(row);
    if (name) name = take_details(*name, timeline_.attributes(track));
    timeline_.attributes(track).add_columns(columns_, row, first_attribute);
    const Function function = timeline_.function(name, SlotKind::call);
    if (!closed) return timeline_.add_slot(track, {time->begin, TraceSink::kOpenEnd}, function);
    // Older exports have MPI's calls only as ranges. In newer ones, a range of such a name wraps the call.
    if (!GpuRecorder::communicates(function.meaning) ||
        (has_mpi_tables_ && lower_case(function.name).starts_with("mpi_")))
      return timeline_.add_slot(track, *time, function);
    timeline_.add_call(process, track, *time, function, 0,
                       payloads_.facts_of(track, function, row.text(payload), timeline_.attributes(track)));
  }

  Export& file_;
  Timeline& timeline_;
  NcclPayloads payloads_;
  bool has_mpi_tables_;
  const Columns columns_{"start",       "end",        "eventType",   "globalTid",  "text",
                         "textId",      "binaryData", "uint64Value", "int64Value", "doubleValue",
                         "uint32Value", "int32Value", "floatValue",  "jsonText"};
};

}  // namespace

void read_nvtx(Export& file) { NvtxReader(file).read_all(); }

}  // namespace rankscope::nsight
