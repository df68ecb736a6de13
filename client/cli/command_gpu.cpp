#include <fmt/core.h>

#include <map>

#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/cli/whole_answer.h"
#include "client/picture/shared_colors.h"
#include "client/picture/stacked_bars.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// Of the GPU of a row of any of the answer's tables, in its iteration if it has one.
template <class Table>
std::string label_of(const Table& table, std::size_t row, std::string_view iteration) {
  const ColumnView& process = table["process"];
  return fmt::format("{}{}GPU {}", iteration,
                     process.is_null(row) ? "" : fmt::format("process {}, ", process.integer(row)),
                     table["device"].integer(row));
}

template <const TableSpec& kDevices, const TableSpec& kIdle>
std::vector<StackedBar> bars_of(const WholeAnswer& answer) {
  const auto label = [](const auto& table, std::size_t row) {
    if constexpr (&kDevices == &tables::gpu::kDevices) {
      return label_of(table, row, "");
    } else {
      return label_of(table, row, fmt::format("iteration {}, ", table["iteration"].integer(row)));
    }
  };
  std::map<std::string, std::string> largest_causes;  // Each GPU's comes first.
  answer.for_each_row<kIdle>([&](const auto& idle, std::size_t row) {
    const ColumnView& function = idle["function"];
    largest_causes.try_emplace(
        label(idle, row),
        fmt::format("{}: {}{}", readable_duration(idle["idle_ns"].integer(row)), idle["cause"].text(row),
                    function.is_null(row) ? "" : fmt::format(" in {}", function.text(row))));
  });
  std::vector<StackedBar> bars;
  answer.for_each_row<kDevices>([&](const auto& devices, std::size_t row) {
    bars.push_back({label(devices, row),
                    {devices["compute_ns"].integer(row), devices["exposed_communication_ns"].integer(row),
                     devices["exposed_copy_ns"].integer(row), devices["idle_ns"].integer(row)},
                    largest_causes[label(devices, row)]});
  });
  return bars;
}

/// Why an answer has no GPU. It asks again, more widely each time.
std::string why_empty(Invocation& invocation, pb::Request request) {
  const auto has_gpus = [&] {
    return !bars_of<tables::gpu::kDevices, tables::gpu::kIdle>(WholeAnswer(invocation, request)).empty();
  };
  if (request.gpu().by_iteration()) {
    request.mutable_gpu()->set_by_iteration(false);
    if (has_gpus()) return "no iteration with GPU work begins in this window; leave out --by";
  }
  request.mutable_gpu()->Clear();
  return has_gpus() ? "no GPU works in this window and selection" : "this trace has no GPU work";
}

class GpuCommand : public Command {
 public:
  void declare(Options& options) override {
    options.choice("--by", "a row for each device, or for each device in each iteration (default: device)",
                   by_iteration_, {{"device", false}, {"iteration", true}});
    picture_.declare(options, false);
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kCausesForPeople = 6;
    pb::Request request;
    pb::GpuRequest& query = *request.mutable_gpu();
    query.set_by_iteration(by_iteration_);
    scope_.apply(query, invocation.info());
    if (invocation.format == Format::table && !invocation.limit && !picture_.is_wanted())
      query.set_limit(kCausesForPeople);
    const WholeAnswer answer(invocation, request);
    const std::vector<StackedBar> bars =
        by_iteration_ ? bars_of<tables::gpu::kDevicesByIteration, tables::gpu::kIdleByIteration>(answer)
                      : bars_of<tables::gpu::kDevices, tables::gpu::kIdle>(answer);
    if (picture_.is_wanted()) {
      if (bars.empty())
        fail(ErrorCode::not_found, "there is nothing to draw: {}", why_empty(invocation, request));
      return picture_.save(draw(bars, invocation.info()), invocation);
    }
    if (bars.empty()) invocation.remark(fmt::format("({})", why_empty(invocation, request)));
    if (!bars.empty() || invocation.format != Format::table)
      answer.print(invocation, {tables::gpu::kDevices.name(), tables::gpu::kIdle.name()});
  }

 private:
  Canvas draw(const std::vector<StackedBar>& bars, const pb::Info& info) const {
    StackedChart chart{.title = picture_.title_or(info.name()),
                       .remark = "each GPU from its first work to its last",
                       .notes_heading = "largest cause of idling",
                       .parts = {}};
    for (std::size_t part = 0; part < kGpuPartColors.size(); ++part)
      chart.parts.push_back({kGpuPartColors.at(part), kGpuPartTitles.at(part), ""});
    return draw_stacked_bars(picture_.page(), chart, bars);
  }

  Scope scope_;
  PictureOptions picture_;
  bool by_iteration_ = false;
};

}  // namespace

CommandSpec gpu_command() {
  return {"gpu", "where the time of each GPU goes, and why it idles",
          "rankscope gpu pytorch-logs\n"
          "rankscope gpu pytorch-logs -o gpus.png\n"
          "rankscope gpu pytorch-logs --by iteration --processes 0",
          make_command<GpuCommand>};
}

}  // namespace rankscope::client
