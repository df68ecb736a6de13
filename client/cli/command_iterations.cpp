#include <fmt/core.h>

#include <filesystem>

#include "client/cli/picture_options.h"
#include "client/cli/scope.h"
#include "client/cli/whole_answer.h"
#include "client/output/readable.h"
#include "client/picture/axes.h"
#include "client/picture/charts.h"

namespace rankscope::client {
namespace {

using Measure = pb::IterationsRequest::Measure;
using CellColumn = ColumnName<tables::iterations::kCells>;

/// Labels each of the `places` ("column" or "row") that the cells take with the least of their `numbers`.
std::vector<std::string> cell_labels(const WholeAnswer& answer, CellColumn places, CellColumn numbers) {
  constexpr std::size_t kMostPlaces = 4096;
  std::vector<std::int64_t> least;
  answer.for_each_row<tables::iterations::kCells>([&](const auto& cells, std::size_t row) {
    const auto place = static_cast<std::size_t>(cells[places].integer(row));
    if (place >= kMostPlaces) fail_protocol("a heat map is too large");
    least.resize(std::max(least.size(), place + 1), INT64_MAX);
    if (!cells[numbers].is_null(row)) least[place] = std::min(least[place], cells[numbers].integer(row));
  });
  std::vector<std::string> labels;
  labels.reserve(least.size());
  for (const std::int64_t number : least) labels.push_back(number == INT64_MAX ? "" : std::to_string(number));
  return labels;
}

class IterationsCommand : public Command {
 public:
  void declare(Options& options) override {
    add_pattern(options, "--function", "the same as the operand", function_);
    add_pattern(options, "--between", "an iteration ends with each call of such a function", between_);
    options.number("--every", "with --between, only with every N-th call", every_, 1, UINT32_MAX);
    options.flag("--cells", "in a table too, list each process in each iteration", with_cells_);
    options.flag("--no-cells", "in JSON and CSV too, only sum up each iteration", without_cells_);
    picture_.declare(options, false);
    options.choice("--color", "what the picture shows (default: busy)", measure_,
                   {{"busy", pb::IterationsRequest::BUSY},
                    {"length", pb::IterationsRequest::LENGTH},
                    {"exposed", pb::IterationsRequest::EXPOSED}});
    scope_.declare(options);
  }

  /// The pattern may be left out, so a last word that names a file is a source.
  void take_operands(Words& operands, bool has_source) override {
    std::error_code ignored;
    if (has_source && !operands.empty() && std::filesystem::exists(operands.back(), ignored)) return;
    take_pattern(operands, has_source, function_);
  }

  void run(Invocation& invocation) override {
    pb::Request request;
    pb::IterationsRequest& query = *request.mutable_iterations();
    const bool is_between = !between_.text().empty();
    if (is_between && !function_.text().empty())
      fail(ErrorCode::bad_request,
           "iterations are either calls or lie between calls; name only one function");
    if (!is_between && every_ > 0) fail(ErrorCode::bad_request, "--every needs --between");
    *query.mutable_function() = is_between ? between_ : function_;
    if (is_between) query.set_between_calls(std::max(every_, 1U));
    query.set_measure(measure_);
    scope_.apply(query, invocation.info());
    if (picture_.is_wanted()) {
      const Page& page = picture_.page();
      query.set_columns(std::min(page.width / 2, 2048U));
      query.set_rows(std::min((page.height == 0 ? page.width / 2 : page.height) / 2, 1024U));
      return picture_.save(draw(WholeAnswer(invocation, request), invocation.info()), invocation);
    }
    query.set_without_cells(without_cells_ || (invocation.format == Format::table && !with_cells_));
    invocation.limit_rows(query);
    if (invocation.format != Format::table)
      invocation.limit = Invocation::kNoLimit;  // It counts iterations, not cells.
    invocation.print([&](const Invocation::AddTable& add) {
      invocation.trace().tables(request, [&](const pb::Table& table) {
        if (table.single() && table.rows() == 1 &&
            TableOf<tables::iterations::kRecord>(table)["function"].is_null(0))
          invocation.remark(kNoIterations);
        add(table);
      });
    });
  }

 private:
  static constexpr const char* kNoIterations =
      "no iteration begins in this window and selection; name the function that repeats, or with "
      "--between one that ends each step";

  Canvas draw(const WholeAnswer& answer, const pb::Info& info) const {
    const auto record = answer.record<tables::iterations::kRecord>();
    if (record["function"].is_null(0)) fail(ErrorCode::not_found, "{}", kNoIterations);
    const CellColumn column = measure_ == pb::IterationsRequest::BUSY     ? CellColumn("busy_ns")
                              : measure_ == pb::IterationsRequest::LENGTH ? CellColumn("length_ns")
                                                                          : CellColumn("exposed_ns");
    const std::string quantity(column.text().substr(0, column.text().rfind("_ns")));
    const HeatAxis rows{"process", cell_labels(answer, "row", "process")};
    HeatMap map({"iteration", cell_labels(answer, "column", "iteration")}, rows, quantity, readable_duration);
    answer.for_each_row<tables::iterations::kCells>([&](const auto& cells, std::size_t row) {
      map.set(cells["column"].integer(row), cells["row"].integer(row), cells[column].integer(row));
    });
    const double height = std::clamp(24 * static_cast<double>(rows.labels.size()), 200.0, 800.0);
    Canvas canvas(picture_.page(), height + 150);
    draw_title(canvas, picture_.title_or(info.name()),
               fmt::format("{} iterations {} {}", readable_count(record["count"].integer(0)),
                           record["between"].integer(0) != 0 ? "between calls of" : "of",
                           record["function"].text(0)));
    map.paint(canvas, {0, kTitleHeight, canvas.bounds().right, canvas.bounds().bottom - kMargin / 2});
    return canvas;
  }

  Scope scope_;
  PictureOptions picture_;
  pb::Pattern function_;
  pb::Pattern between_;
  std::uint32_t every_ = 0;
  Measure measure_ = pb::IterationsRequest::BUSY;
  bool with_cells_ = false;
  bool without_cells_ = false;
};

}  // namespace

CommandSpec iterations_command() {
  return {"iterations",
          "each process in each step, with the communication that compute does not hide",
          "rankscope iterations pytorch-logs\n"
          "rankscope iterations run/traces.otf2 --between MPI_Allreduce --every 4\n"
          "rankscope iterations run/traces.otf2 =timestep -o steps.png",
          make_command<IterationsCommand>,
          CommandSpec::Kind::query,
          "SOURCE... [PATTERN]"};
}

}  // namespace rankscope::client
