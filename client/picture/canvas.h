#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "client/picture/color.h"

namespace rankscope::client {

enum class PictureFormat { png, svg, pdf };

/// By the suffix. Throws for an unknown one.
PictureFormat picture_format(std::string_view path);

/// A picture's kind and size. Drawing is in units, which are pixels up to the usual width and grow beyond it,
/// so that a larger picture is a sharper one.
struct Page {
  PictureFormat format = PictureFormat::png;
  std::uint32_t width = 1600;
  std::uint32_t height = 0;  // 0: left to the content.
  std::uint32_t zoom = 0;    // Pixels to a unit; 0: by the size.

  double pixels_per_unit() const;
  double width_in_units() const { return width / pixels_per_unit(); }
  double height_in_units() const { return height / pixels_per_unit(); }
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
};

struct TextStyle {
  enum class Align { left, centre, right };

  double size = 15;
  Color color = kInk;
  Align align = Align::left;
  bool bold = false;
};

/// In units. Any text may be given to these and to a canvas: control characters are spelled out.
double text_width(std::string_view text, const TextStyle& style);
/// Shortens a name until it fits. Empty if too little of it would be left.
std::string fit_text(std::string_view text, const TextStyle& style, double width);

/// A white picture to draw on, in units from its top left corner.
class Canvas {
 public:
  /// `natural_height`, in units, is used if the page leaves the height open.
  Canvas(Page page, double natural_height);
  ~Canvas();
  Canvas(Canvas&&) noexcept;

  const Page& page() const { return page_; }
  Box bounds() const;

  void fill(const Box& box, Color color);
  void outline(const Box& box, Color color);
  /// Level and upright lines are moved onto whole pixels.
  void line(Point from, Point to, Color color, double thickness = 1);
  void arrow(Point from, Point to, Color color, double opacity = 1);
  void dot(Point centre, double radius, Color color, double opacity = 1);
  /// `at.y` is the middle of the line.
  void text(Point at, std::string_view text, const TextStyle& style);
  /// Reads upwards.
  void upright_text(Point at, std::string_view text, const TextStyle& style);
  /// Fills `box` with a grid of sharp cells, given row by row.
  void grid(const Box& box, std::size_t columns, std::span<const Color> cells);
  /// Until `unclip`, nothing is drawn outside `box`.
  void clip(const Box& box);
  void unclip();

  /// The file's bytes. Nothing may be drawn afterwards.
  std::string finish();

 private:
  void grid_as_shapes(const Box& box, std::size_t columns, std::span<const Color> cells);
  void grid_as_image(const Box& box, std::size_t columns, std::span<const Color> cells);
  double snap(double units) const;

  struct State;
  Page page_;
  double scale_;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope::client
