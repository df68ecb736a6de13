#include "client/cli/command.h"

#include "client/lib/status_line.h"
#include "common/time.h"

namespace rankscope::client {

std::optional<std::uint64_t> Invocation::row_limit() const {
  constexpr std::uint64_t kRowsForPeople = 100;
  if (limit == kNoLimit || (!limit && format != Format::table)) return std::nullopt;
  return limit.value_or(kRowsForPeople);
}

void Invocation::print(const std::function<void(const AddTable&)>& produce) {
  const auto printer = make_own_printer ? make_own_printer() : make_printer(format, out);
  printer->set_limit(row_limit());
  produce([&](const pb::Table& batch) { printer->add(batch); });
  printer->finish();
  if (limit || !printer->left_rows_out()) return;
  out.flush();
  remark(fmt::format("(the first {} rows; --limit N or --limit all shows more)", *row_limit()));
}

void Invocation::remark(std::string_view line) const {
  if (!is_for_another_command) status_line().remark(line);
}

void Invocation::print(const pb::Table& table) {
  print([&](const AddTable& add) { add(table); });
}

void Invocation::print(const pb::Request& request) {
  const pb::Info& facts = info();  // Also for its warnings.
  std::uint64_t rows = 0;
  print([&](const AddTable& add) {
    trace().tables(request, [&](const pb::Table& batch) {
      rows += batch.rows();
      add(batch);
    });
  });
  if (rows > 0 || format != Format::table || limit == 0U) return;
  out.flush();
  remark(fmt::format("(nothing matches; the trace runs from {} to {})",
                     readable_duration(facts.focus_begin_ns()), readable_duration(facts.focus_end_ns())));
}

}  // namespace rankscope::client
