#include "client/report/composer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "client/lib/programs.h"
#include "client/lib/wire.h"

namespace rankscope::client {
namespace {

/// Above this, commands have "$@" for the trace's files, and those are listed once.
constexpr std::size_t kLongestSpelledSource = 240;
constexpr std::size_t kLongestListedSource = 16 << 10;

/// As `quote_word`, but easier to read where all shells agree: on a final per cent sign, and on most quoted
/// text.
std::string shell_word(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find_last_not_of('%') + 1);
  if (quote_word(stem) == stem) return std::string(word);
  return word.find_first_of("'\\!\n") == std::string_view::npos ? fmt::format("'{}'", word)
                                                                : quote_word(word);
}

bool holds_names(const ColumnView& column) {
  constexpr std::array kNames{"function", "name", "operation", "communicator"};
  return std::ranges::count(kNames, column.name()) > 0;
}

}  // namespace

const pb::Table& Answer::record_batch() const {
  if (batches_.empty() || batches_.front().rows() != 1) fail_protocol("an answer lacks its record");
  return batches_.front();
}

Grid::Heading heading_of(const ColumnView& column) {
  std::string heading = readable_heading(column);
  if (heading.starts_with("gpu ")) heading.replace(0, 3, "GPU");
  return {heading, column.kind() != pb::Column::TEXT};
}

Grid::Line line_of(const std::vector<const ColumnView*>& columns, std::size_t row) {
  Grid::Line line;
  for (const ColumnView* column : columns) {
    const bool is_name = holds_names(*column) && !column->is_null(row);
    const bool is_instant = column->kind() == pb::Column::TIME && !column->is_null(row);
    line.cells.push_back(is_name      ? name_text(column->text(row))
                         : is_instant ? plain_text(readable_duration(column->integer(row)))
                                      : plain_text(readable_cell(*column, row, {})));
  }
  return line;
}

void add_meters(Grid& grid, const std::vector<std::pair<std::int64_t, Color>>& values) {
  const auto size = [](std::int64_t value) { return std::abs(static_cast<double>(value)); };
  double greatest = 1;
  for (const auto& value : values) greatest = std::max(greatest, size(value.first));
  for (std::size_t line = 0; line < values.size(); ++line)
    grid.lines.at(line).meter = Grid::Meter{size(values[line].first) / greatest, values[line].second};
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", readable_count(count), noun,
                     count == 1            ? ""
                     : noun.ends_with('s') ? "es"
                                           : "s");
}

std::string percent(double share) { return fmt::format("{:.1f} %", 100 * share); }

std::uint32_t height_for_rows(std::size_t rows) {
  constexpr std::size_t kAroundRows = 170;
  return static_cast<std::uint32_t>(std::clamp<std::size_t>(kAroundRows + 22 * rows, 360, 720));
}

Words paths_of(const pb::Info& info) {
  return info.store().empty() ? Words(info.sources().begin(), info.sources().end()) : Words{info.store()};
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Composer::Composer(const ReportSubject& subject, Document& document)
    : subject_(subject), document_(document) {
  for (const std::string& path : paths_of(subject.info)) files_ += ' ' + shell_word(as_operand(path));
  if (subject.info.clocks_aligned()) reading_options_ += " --align-clocks";
  for (const std::string& option : subject.info.reading_options())
    reading_options_ += ' ' + quote_word(option);
}

Words Composer::without_flows(const Words& render) const {
  return subject_.info.flows() > 0 ? render + Words{"--arrows=0"} : render;
}

Words Composer::draw(const Words& command, const std::string& file, const Figure& figure) {
  Words saving = command + Words{"-o", file};
  add_picture(figure, [&](const Page& page) {
    Words looks{"--title=" + figure.title, fmt::format("--width={}", page.width),
                fmt::format("--zoom={}", page.zoom)};
    if (page.height > 0) looks.push_back(fmt::format("--height={}", page.height));
    return subject_.draw(saving + looks);
  });
  return saving;
}

void Composer::add_picture(const Figure& figure, const std::function<std::string(const Page&)>& paint) {
  constexpr std::uint32_t kWidth = 1000;  // At this the lettering can be read on paper.
  constexpr std::uint32_t kLowest = 280;
  if (!document_.shows_pictures()) return;
  for (const Page& page : {Page{.width = 2 * kWidth, .height = 2 * figure.height, .zoom = 2},
                           Page{.width = kWidth, .height = figure.height, .zoom = 1},
                           Page{.width = kWidth, .height = kLowest, .zoom = 1}}) {
    if (const std::string png = paint(page); png.size() <= figure.most_bytes)
      return document_.picture(png, figure.title);
  }
  document_.paragraph(prose("The picture has too much detail for this file, and is left out."));
}

void Composer::name_commands(const std::vector<Words>& commands) {
  std::vector<std::string> lines;
  for (const Words& command : commands) {
    if (command.empty()) continue;
    std::string line =
        fmt::format("rankscope {}{}{}", command.front(),
                    files_.size() > kLongestSpelledSource ? " \"$@\"" : files_, reading_options_);
    for (std::size_t place = 1; place < command.size(); ++place) line += ' ' + shell_word(command[place]);
    lines.push_back(std::move(line));
  }
  document_.commands(lines);
}

void Composer::explain_source() {
  if (files_.size() <= kLongestSpelledSource) return;
  const std::string meaning = fmt::format("In the commands, `\"$@\"` stands for the trace's {}",
                                          counted(std::ssize(paths_of(subject_.info)), "file"));
  if (files_.size() > kLongestListedSource)
    return document_.paragraph(
        prose(fmt::format("{}, of which the first is `{}`.", meaning, paths_of(subject_.info).front())));
  document_.paragraph(prose(meaning + ". This line tells a shell so:"));
  document_.commands({"set --" + files_});
}

}  // namespace rankscope::client
