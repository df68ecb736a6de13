#include <fmt/core.h>

#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/cli/whole_answer.h"
#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/charts.h"

namespace rankscope::client {
namespace {

std::vector<Bar> duration_bars(const WholeAnswer& answer) {
  std::vector<Bar> bars;
  answer.for_each_row<tables::histogram::kBins>([&](const auto& bins, std::size_t row) {
    bars.push_back({"from " + readable_duration(bins["min_ns"].integer(row)), bins["calls"].integer(row)});
  });
  return bars;
}

class HistogramCommand : public Command {
 public:
  void declare(Options& options) override {
    options.number("--bins", "at most this many", bins_, 1, 4096);
    options.choice("--scale", "of the bins (default: log if the lengths differ widely)", scale_,
                   {{"linear", pb::HistogramRequest::LINEAR}, {"log", pb::HistogramRequest::LOGARITHMIC}});
    add_pattern(options, "--function", "the same as the operand", function_);
    picture_.declare(options, false);
    scope_.declare(options);
  }

  void take_operands(Words& operands, bool has_source) override {
    if (!take_pattern(operands, has_source, function_))
      fail(ErrorCode::bad_request, "name the function to measure: text, =whole or /regex/");
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::HistogramRequest& query = *request.mutable_histogram();
    *query.mutable_function() = function_;
    query.set_bins(bins_);
    query.set_scale(scale_);
    scope_.apply(query, invocation.info());
    if (invocation.format != Format::table && !picture_.is_wanted()) return invocation.print(request);
    const WholeAnswer answer(invocation, request);
    if (picture_.is_wanted()) return picture_.save(draw(answer, invocation.info()), invocation);
    answer.print(invocation, {});
    if (const std::vector<Bar> bars = duration_bars(answer); !bars.empty())
      invocation.out.write("\n" + bars_as_text(bars));
  }

 private:
  Canvas draw(const WholeAnswer& answer, const pb::Info& info) const {
    const std::vector<Bar> bars = duration_bars(answer);
    Canvas canvas(picture_.page(), std::min(1200.0, 110 + 28 * static_cast<double>(bars.size())));
    draw_title(canvas, picture_.title_or(info.name()),
               fmt::format("{} calls",
                           readable_count(answer.record<tables::histogram::kRecord>()["calls"].integer(0))));
    paint_bars(canvas,
               {kMargin, kTitleHeight, canvas.bounds().right - kMargin, canvas.bounds().bottom - kMargin},
               fmt::format("calls of {} by length", function_.text()), bars);
    return canvas;
  }

  Scope scope_;
  PictureOptions picture_;
  pb::Pattern function_;
  std::uint32_t bins_ = 20;
  pb::HistogramRequest::Scale scale_ = pb::HistogramRequest::AUTOMATIC;
};

}  // namespace

CommandSpec histogram_command() {
  return {"histogram",
          "how long the calls of a function take",
          "rankscope histogram run/traces.otf2 =MPI_Allreduce\n"
          "rankscope histogram pytorch-logs ncclDevKernel --scale log -o kernels.svg",
          make_command<HistogramCommand>,
          CommandSpec::Kind::query,
          "SOURCE... PATTERN"};
}

}  // namespace rankscope::client
