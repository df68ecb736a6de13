#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "client/picture/color.h"

namespace rankscope::client {

/// A run of text. It is safe for a terminal and of bounded length, but not escaped for any markup.
struct Span {
  std::string text;
  bool is_name = false;  // Set as code.
};

using Text = std::vector<Span>;

/// A sentence, in which names stand between backticks, as the server writes them.
Text prose(std::string_view sentence);
Text plain_text(std::string_view text);
Text name_text(std::string_view name);

/// A figure that stands out at the top.
struct Headline {
  std::string value;
  std::string label;
};

struct Grid {
  struct Heading {
    std::string text;
    bool is_number = false;
  };
  struct Meter {
    double share = 0;  // Of the longest possible.
    Color color = kInk;
  };
  struct Line {
    std::vector<Text> cells;
    std::optional<Meter> meter;  // All lines have one, or none.
    std::size_t indent = 0;
  };

  std::vector<Heading> headings;
  std::vector<Line> lines;
};

/// A page that is written from top to bottom. Whatever text it is given stays text.
class Document {
 public:
  virtual ~Document() = default;

  /// It comes first.
  virtual void title(const Text& title, const Text& subtitle, const std::vector<Headline>& headlines) = 0;
  virtual void section(std::string_view heading) = 0;
  /// What follows, up to the next part or section, is kept on one sheet if it fits.
  virtual void part(const Text& heading) = 0;
  virtual void paragraph(const Text& text) = 0;
  /// Things that the reader must not miss.
  virtual void cautions(const std::vector<Text>& items) = 0;
  virtual void grid(const Grid& grid) = 0;
  virtual bool shows_pictures() const = 0;
  virtual void picture(std::string_view png, std::string_view description) = 0;
  /// Lines for a shell, which are never shortened.
  virtual void commands(const std::vector<std::string>& lines) = 0;
  /// Nothing may be added afterwards.
  virtual std::string finish() = 0;
};

/// One file with no script, whose policy lets it load nothing.
std::unique_ptr<Document> make_html_document();

/// GitHub's dialect, without pictures, since pull requests show none that is embedded.
std::unique_ptr<Document> make_markdown_document();

}  // namespace rankscope::client
