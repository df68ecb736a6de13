#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>

#include "client/lib/markup.h"
#include "client/report/document.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

constexpr std::string_view kHtmlHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>
html { color: #1c2128; background: #fff; font: 15px/1.5 system-ui, sans-serif; print-color-adjust: exact;
  -webkit-print-color-adjust: exact }
body { max-width: 1000px; margin: 2.5rem auto 4rem; padding: 0 1.2rem; overflow-wrap: break-word }
h1 { font-size: 1.9rem; line-height: 1.2; margin: 0 }
h2 { font-size: 1.35rem; margin: 2.4rem 0 .7rem; padding-bottom: .2rem; border-bottom: 1px solid #c5cad1 }
h3 { font-size: 1.05rem; margin: 1.5rem 0 .3rem }
p { margin: .45rem 0 }
code, pre { font-family: ui-monospace, monospace; font-size: .87em }
code { unicode-bidi: isolate; overflow-wrap: anywhere }
p code, h3 code, li code { background: #eef0f3; padding: .05em .25em; border-radius: 3px }
pre { margin: .6rem 0; padding: .35rem .6rem; background: #f6f7f9; color: #4a535e; font-size: .76rem;
  white-space: pre-wrap; overflow-wrap: anywhere; border-radius: 4px }
pre span { display: block; padding-left: 2ch; text-indent: -2ch }
pre span::before { content: "$ "; color: #8a929d }
header p, dt { color: #5b6470 }
dl { display: flex; flex-wrap: wrap; gap: .6rem; margin: 1.1rem 0 }
dl div { flex: 1; display: flex; flex-direction: column-reverse; justify-content: start; padding: .5rem .9rem;
  background: #f6f7f9; border-radius: 6px }
dt { font-size: .87rem }
dd { margin: 0; font-size: 1.5rem; font-weight: 600; white-space: nowrap }
ul { margin: .8rem 0; padding: .5rem .8rem .5rem 1.8rem; background: #fff7e3; border-left: 4px solid #e0a526 }
.grid { overflow-x: auto; margin: .6rem 0 }
table { border-collapse: collapse; width: 100%; font-size: .9rem }
th, td { padding: .2rem .5rem; text-align: left; border-bottom: 1px solid #e6e9ed }
th { color: #5b6470; font-weight: 600; vertical-align: bottom; border-color: #c5cad1 }
.number { text-align: right; font-variant-numeric: tabular-nums }
td.number { white-space: nowrap }
td { line-height: 1.35 }
.meter { width: 16%; min-width: 5rem }
.meter div { height: .8rem }
img { display: block; width: 100%; margin: .5rem 0 }
@page { margin: 15mm }
@media print {
  html { font-size: 9.5pt }
  body { max-width: none; margin: 0; padding: 0 }
  h2 { margin-top: 1.6rem }
  section, tr, img { break-inside: avoid }
  pre { break-before: avoid }
  img { max-height: 190mm; object-fit: contain }
  .grid { overflow-x: visible }
  table { font-size: .8rem }
  th, td { padding: .2rem .35rem }
}
</style>
)";

std::string as_html(const Text& text) {
  std::string html;
  for (const Span& span : text)
    html += span.is_name ? "<code>" + escape_markup(span.text) + "</code>" : escape_markup(span.text);
  return html;
}

std::string base64(std::string_view bytes) {
  std::string encoded((bytes.size() + 2) / 3 * 4 + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(bytes.data()),
                                 static_cast<int>(bytes.size())));
  return encoded;
}

/// Each <section> is what should stay on one sheet: a part, with the heading above it if it is the first.
class HtmlDocument : public Document {
 public:
  void title(const Text& title, const Text& subtitle, const std::vector<Headline>& headlines) override {
    html_ += fmt::format(
        "{0}<title>{1}</title>\n</head>\n<body>\n<section>\n<header><h1>{1}</h1><p>{2}</p></header>\n<dl>",
        kHtmlHead, as_html(title), as_html(subtitle));
    for (const Headline& headline : headlines) {
      html_ += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", escape_markup(headline.label),
                           escape_markup(headline.value));
    }
    html_ += "</dl>\n";
  }

  void section(std::string_view heading) override {
    html_ += fmt::format("</section>\n<section>\n<h2>{}</h2>\n", escape_markup(heading));
  }

  void part(const Text& heading) override {
    if (!html_.ends_with("</h2>\n")) html_ += "</section>\n<section>\n";
    html_ += fmt::format("<h3>{}</h3>\n", as_html(heading));
  }

  void paragraph(const Text& text) override { html_ += fmt::format("<p>{}</p>\n", as_html(text)); }

  void cautions(const std::vector<Text>& items) override {
    html_ += "<ul>\n";
    for (const Text& item : items) html_ += fmt::format("<li>{}</li>\n", as_html(item));
    html_ += "</ul>\n";
  }

  void grid(const Grid& grid) override {
    const auto alignment = [&](std::size_t column) {
      return grid.headings.at(column).is_number ? R"( class="number")" : "";
    };
    html_ += R"(<div class="grid"><table><thead><tr>)";
    for (std::size_t column = 0; column < grid.headings.size(); ++column)
      html_ += fmt::format("<th{}>{}</th>", alignment(column), escape_markup(grid.headings[column].text));
    if (!grid.lines.empty() && grid.lines.front().meter) html_ += "<th></th>";
    html_ += "</tr></thead>\n";
    for (const Grid::Line& line : grid.lines) {
      html_ += "<tr>";
      for (std::size_t column = 0; column < line.cells.size(); ++column) {
        const std::string indent =
            column == 0 && line.indent > 0
                ? fmt::format(R"( style="padding-left:{}rem")", 0.5 + 1.25 * line.indent)
                : "";
        html_ += fmt::format("<td{}{}>{}</td>", alignment(column), indent, as_html(line.cells[column]));
      }
      if (line.meter) {
        html_ += fmt::format(R"(<td class="meter"><div style="width:{:.1f}%;background:#{:06x}"></div></td>)",
                             100 * std::clamp(line.meter->share, 0.0, 1.0), line.meter->color);
      }
      html_ += "</tr>\n";
    }
    html_ += "</table></div>\n";
  }

  bool shows_pictures() const override { return true; }

  void picture(std::string_view png, std::string_view description) override {
    html_ += fmt::format("<img alt=\"{}\" src=\"data:image/png;base64,{}\">\n", escape_markup(description),
                         base64(png));
  }

  void commands(const std::vector<std::string>& lines) override {
    html_ += "<pre>";
    for (const std::string& line : lines)
      html_ += fmt::format("<span>{}</span>", escape_markup(printable(line)));
    html_ += "</pre>\n";
  }

  std::string finish() override { return std::move(html_ += "</section>\n</body>\n</html>\n"); }

 private:
  std::string html_;
};

}  // namespace

std::unique_ptr<Document> make_html_document() { return std::make_unique<HtmlDocument>(); }

}  // namespace rankscope::client
