#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "client/report/document.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

/// More backticks than stand together anywhere in `text`.
std::string fence_for(std::string_view text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

/// Backslashes stop all markup. But GitHub finds addresses, @people and #issues in the text that is left, so
/// a word joiner, which cannot be seen, breaks those.
std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const bool ends_word = at + 1 == text.size() || text[at + 1] == ' ';
    const bool opens_list = at == 0 && (c == '-' || c == '+' || c == '=');
    const bool ends_www = c == '.' && at >= 3 && (text[at - 1] | ' ') == 'w' && (text[at - 2] | ' ') == 'w';
    if (opens_list || std::string_view("\\`*_[]<>|~&#$").find(c) != std::string_view::npos) escaped += '\\';
    if (ends_www) escaped += "&#8288;";
    escaped += c;
    if (!ends_word && (c == '@' || c == '#' || c == ':')) escaped += "&#8288;";
  }
  return escaped;
}

std::string code_span(std::string_view name, bool in_grid) {
  std::string inside;
  for (const char c : name) inside += c == '|' && in_grid ? std::string("\\|") : std::string(1, c);
  const bool needs_room = inside.find('`') != std::string::npos || inside.starts_with(' ');
  return inside.empty() ? ""
                        : fmt::format("{0}{1}{2}{1}{0}", fence_for(inside, 1), needs_room ? " " : "", inside);
}

std::string as_markdown(const Text& text, bool in_grid = false) {
  std::string markdown;
  for (const Span& span : text) {
    if (span.is_name && markdown.ends_with('`')) markdown += ' ';  // Or two fences would become one.
    markdown += span.is_name ? code_span(span.text, in_grid) : escape_markdown(span.text);
  }
  return markdown;
}

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

class MarkdownDocument : public Document {
 public:
  void title(const Text& title, const Text& subtitle, const std::vector<Headline>& headlines) override {
    markdown_ += fmt::format("# {}\n\n", as_markdown(title));
    paragraph(subtitle);
    for (const Headline& headline : headlines) {
      markdown_ += fmt::format("{}**{}** {}", &headline == headlines.data() ? "" : " · ",
                               escape_markdown(headline.value), escape_markdown(headline.label));
    }
    markdown_ += "\n\n";
  }

  void section(std::string_view heading) override {
    markdown_ += fmt::format("## {}\n\n", escape_markdown(heading));
  }
  void part(const Text& heading) override { markdown_ += fmt::format("### {}\n\n", as_markdown(heading)); }
  void paragraph(const Text& text) override { markdown_ += as_markdown(text) + "\n\n"; }

  void cautions(const std::vector<Text>& items) override {
    for (const Text& item : items) markdown_ += fmt::format("> - {}\n", as_markdown(item));
    markdown_ += '\n';
  }

  void grid(const Grid& grid) override {
    constexpr double kLongestMeter = 16;
    const bool has_meters = !grid.lines.empty() && grid.lines.front().meter;
    std::string rule;
    for (const Grid::Heading& heading : grid.headings) {
      markdown_ += fmt::format("| {} ", escape_markdown(heading.text));
      rule += heading.is_number ? "|--:" : "|---";
    }
    markdown_ += fmt::format("{}|\n{}{}|\n", has_meters ? "| " : "", rule, has_meters ? "|---" : "");
    for (const Grid::Line& line : grid.lines) {
      for (const Text& cell : line.cells) {
        markdown_ += fmt::format("| {}{} ", repeated("&emsp;", &cell == line.cells.data() ? line.indent : 0),
                                 as_markdown(cell, true));
      }
      if (line.meter)
        markdown_ += fmt::format(
            "| {} ", repeated("█", std::lround(kLongestMeter * std::clamp(line.meter->share, 0.0, 1.0))));
      markdown_ += "|\n";
    }
    markdown_ += '\n';
  }

  bool shows_pictures() const override { return false; }
  void picture(std::string_view /*png*/, std::string_view /*description*/) override {}

  void commands(const std::vector<std::string>& lines) override {
    std::string block;
    for (const std::string& line : lines) block += printable(line) + '\n';
    markdown_ += fmt::format("{0}sh\n{1}{0}\n\n", fence_for(block, 3), block);
  }

  std::string finish() override { return std::move(markdown_); }

 private:
  std::string markdown_;
};

}  // namespace

std::unique_ptr<Document> make_markdown_document() { return std::make_unique<MarkdownDocument>(); }

}  // namespace rankscope::client
