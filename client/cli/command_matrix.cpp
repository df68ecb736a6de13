#include <fmt/core.h>

#include <array>
#include <bit>

#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/cli/whole_answer.h"
#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/charts.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

using Quantity = ColumnName<tables::matrix::kCells>;

/// Of a power of two, or 0.
std::string size_label(std::uint64_t least) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (least == 0) return "empty";
  const auto unit = static_cast<std::size_t>(std::countr_zero(least) / 10);
  return fmt::format("from {} {}", least >> (10 * unit), kUnits.at(unit));
}

std::vector<Bar> size_bars(const WholeAnswer& answer) {
  std::vector<Bar> bars;
  answer.for_each_row<tables::matrix::kSizes>([&](const auto& sizes, std::size_t row) {
    bars.push_back({size_label(sizes["min_bytes"].integer(row)), sizes["messages"].integer(row)});
  });
  return bars;
}

class MatrixCommand : public Command {
 public:
  void declare(Options& options) override {
    options.number("--bins", "at most this many on each axis (default: 1024, or what the picture can show)",
                   bins_, 1, 2048);
    add_pattern(options, "--under", "only what is sent while such a function runs", under_);
    picture_.declare(options, false);
    options.choice("--color", "what the picture shows (default: bytes)", quantity_,
                   std::vector<std::pair<std::string, Quantity>>{{"bytes", Quantity("bytes")},
                                                                 {"messages", Quantity("messages")},
                                                                 {"waiting", Quantity("wait_ns")}});
    scope_.declare(options);
  }

  void run(Invocation& invocation) override {
    constexpr std::uint64_t kCellsForPeople = 20;
    constexpr std::uint32_t kMostPictureBins = 1024;
    pb::Request request;
    pb::MatrixRequest& query = *request.mutable_matrix();
    *query.mutable_under() = under_;
    query.set_bins(bins_);
    scope_.apply(query, invocation.info());
    if (picture_.is_wanted()) {
      const Page& page = picture_.page();
      const std::uint32_t pixels =
          std::min(page.width * 2 / 5, page.height == 0 ? page.width : page.height / 2);
      if (bins_ == 0) query.set_bins(std::min(pixels, kMostPictureBins));
      return picture_.save(draw(WholeAnswer(invocation, request), invocation.info()), invocation);
    }
    if (invocation.format != Format::table) {
      if (invocation.limit && *invocation.limit != Invocation::kNoLimit) query.set_limit(*invocation.limit);
      invocation.limit = Invocation::kNoLimit;  // It is for the cells alone.
      return invocation.print(request);
    }
    query.set_limit(std::min(invocation.limit.value_or(kCellsForPeople), Invocation::kNoLimit - 1));
    const WholeAnswer answer(invocation, request);
    answer.print(invocation, {tables::matrix::kCells.name()});
    if (const std::vector<Bar> bars = size_bars(answer); !bars.empty())
      invocation.out.write("\nmessages by size:\n" + bars_as_text(bars));
  }

 private:
  Canvas draw(const WholeAnswer& answer, const pb::Info& info) const {
    std::vector<std::string> labels;
    answer.for_each_row<tables::matrix::kAxis>([&](const auto& axis, std::size_t row) {
      labels.push_back(std::to_string(axis["first_process"].integer(row)));
    });
    const bool is_time = quantity_.text() == Quantity("wait_ns").text();
    HeatMap map({"receiver", labels}, {"sender", labels}, is_time ? "waiting" : std::string(quantity_.text()),
                [&](std::int64_t value) {
                  if (is_time) return readable_duration(value);
                  return quantity_.text() == Quantity("bytes").text() ? readable_bytes(value)
                                                                      : readable_count(value);
                });
    answer.for_each_row<tables::matrix::kCells>([&](const auto& cells, std::size_t row) {
      map.set(cells["to_bin"].integer(row), cells["from_bin"].integer(row), cells[quantity_].integer(row));
    });

    const auto record = answer.record<tables::matrix::kRecord>();
    const std::int64_t per_bin = record["processes_per_bin"].integer(0);
    Canvas canvas(picture_.page(), picture_.page().width_in_units() * 0.62);
    const Box all = canvas.bounds();
    draw_title(canvas, picture_.title_or(info.name()),
               fmt::format("{} messages, {}{}", readable_count(record["messages"].integer(0)),
                           readable_bytes(record["bytes"].integer(0)),
                           per_bin > 1 ? fmt::format(", {} processes to a bin", per_bin) : ""));
    const double divide = all.right * 0.68;
    map.paint(canvas, {0, kTitleHeight, divide, all.bottom - kMargin / 2});
    paint_bars(canvas, {divide + kMargin, kTitleHeight, all.right - kMargin, all.bottom - kMargin},
               "messages by size", size_bars(answer));
    return canvas;
  }

  Scope scope_;
  PictureOptions picture_;
  pb::Pattern under_;
  std::uint32_t bins_ = 0;
  Quantity quantity_ = "bytes";
};

}  // namespace

CommandSpec matrix_command() {
  return {"matrix", "messages, bytes and waiting between processes, and the sizes of messages",
          "rankscope matrix run/traces.otf2 --under solve\n"
          "rankscope matrix run/traces.otf2 --color waiting -o waiting.png",
          make_command<MatrixCommand>};
}

}  // namespace rankscope::client
