#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/cli/whole_answer.h"
#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/charts.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// What the colours of the picture show.
struct Quantity {
  ColumnName<tables::matrix::kCells> column;
  std::string_view name;
  std::string (*spell)(std::int64_t);
  bool may_be_unknown = false;
  bool is_least_hot = false;
};

constexpr std::array<Quantity, 5> kQuantities = {{
    {"bytes", "bytes", [](std::int64_t bytes) { return readable_bytes(bytes); }},
    {"messages", "messages", [](std::int64_t count) { return readable_count(count); }},
    {"wait_ns", "waiting", [](std::int64_t time) { return readable_duration(time); }},
    {"transfer_ns", "transfer", [](std::int64_t time) { return readable_duration(time); }, true},
    {"bytes_per_s", "rate", [](std::int64_t rate) { return readable_rate(static_cast<double>(rate), "B"); },
     true, true},
}};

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
    std::vector<std::pair<std::string, const Quantity*>> quantities;
    quantities.reserve(kQuantities.size());
    for (const Quantity& quantity : kQuantities) quantities.emplace_back(quantity.name, &quantity);
    options.choice("--color", "what the picture shows (default: bytes)", quantity_, quantities);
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
    HeatMap map({"receiver", labels}, {"sender", labels}, std::string(quantity_->name), quantity_->spell);
    if (quantity_->is_least_hot) map.make_least_hot();
    bool is_blank = true;
    answer.for_each_row<tables::matrix::kCells>([&](const auto& cells, std::size_t row) {
      const ColumnView& values = cells[quantity_->column];
      if (values.is_null(row)) return;
      is_blank = false;
      map.set(cells["to_bin"].integer(row), cells["from_bin"].integer(row),
              values.is_real() ? std::llround(values.real(row)) : values.integer(row));
    });
    if (is_blank && quantity_->may_be_unknown)
      fail(ErrorCode::not_found, "there is nothing to draw: no message here has a known {}", quantity_->name);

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
  const Quantity* quantity_ = kQuantities.data();
};

}  // namespace

CommandSpec matrix_command() {
  return {"matrix", "messages, waiting and rates between processes, and the sizes of messages",
          "rankscope matrix run/traces.otf2 --under solve\n"
          "rankscope matrix run/traces.otf2 --color waiting -o waiting.png\n"
          "rankscope matrix run/traces.otf2 --color rate -o links.png",
          make_command<MatrixCommand>};
}

}  // namespace rankscope::client
