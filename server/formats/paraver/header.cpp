#include "server/formats/paraver/header.h"

#include "common/error.h"

namespace rankscope::paraver {
namespace {

/// "(THREADS:NODE,...)". False unless it lists `count` tasks.
bool read_tasks(Fields& fields, std::uint64_t count, std::vector<Header::Task>& tasks) {
  fields.expect('(');
  for (std::uint64_t task = 0; task < count && fields.sound(); ++task) {
    if (task > 0) fields.expect(',');
    const std::uint64_t threads = fields.number();
    if (threads > UINT32_MAX) return false;
    const std::uint64_t first = tasks.empty() ? 0 : tasks.back().first_thread + tasks.back().threads;
    tasks.push_back({first, static_cast<std::uint32_t>(threads), fields.next()});
  }
  fields.expect(')');
  return fields.sound();
}

std::optional<Header> parse_header(std::string_view line, const ReadOptions& options) {
  const std::size_t date_end = line.find(')');  // The date holds a colon.
  if (date_end == std::string_view::npos) return std::nullopt;
  Fields fields(line.substr(date_end + 1));
  const std::uint64_t ticks = fields.next();
  Header header{.unit = fields.take("_ns")   ? 1
                        : fields.take("_us") ? 1'000
                        : fields.take("_ms") ? 1'000'000
                                             : options.time_unit_ns.value_or(1'000),
                .first_ranks = {0}};
  fields.next();  // The nodes, and then the CPUs of each.
  if (fields.take("(")) {
    do fields.number();
    while (fields.take(","));
    fields.expect(')');
  }
  const std::uint64_t applications = fields.next();
  while (header.first_ranks.size() <= applications && fields.sound()) {
    if (!fields.take(",")) fields.expect(':');
    const std::uint64_t count = fields.number();
    if (!fields.rest().starts_with('(')) continue;  // It counts the communicators.
    if (!read_tasks(fields, count, header.tasks)) return std::nullopt;
    header.first_ranks.push_back(header.tasks.size());
  }
  const std::optional<Time> length = header.time_of(ticks);
  if (!fields.sound() || !length || header.tasks.empty()) return std::nullopt;
  header.length = *length;
  return header;
}

}  // namespace

Header read_header(LineReader& lines, const ReadOptions& options) {
  lines.next();
  std::optional<Header> header = parse_header(lines.text(), options);
  if (!header) {
    fail(
        ErrorCode::corrupt,
        "the Paraver header at {} is cut, damaged or longer than 64 MiB, so the trace's threads are unknown; "
        "copy the file again, or merge it again with mpi2prv",
        lines.place());
  }
  return std::move(*header);
}

}  // namespace rankscope::paraver
