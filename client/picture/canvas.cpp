#include "client/picture/canvas.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numbers>

#include "client/lib/names.h"
#include "common/ascii.h"
#include "common/error.h"
#include "common/text.h"

namespace rankscope::client {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;
using Pen = std::unique_ptr<cairo_t, decltype(&cairo_destroy)>;

/// With more shapes than this, SVG and PDF files are slow to open, and a grid becomes an embedded image.
constexpr std::size_t kMostGridShapes = 40'000;
constexpr std::size_t kLongestDrawnText = 400;

Surface image_surface(std::size_t width, std::size_t height) {
  return {cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width), static_cast<int>(height)),
          cairo_surface_destroy};
}

/// Without hinting, text has the same width at every scale and in every format.
Pen make_pen(cairo_surface_t* surface) {
  Pen pen(cairo_create(surface), cairo_destroy);
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options(pen.get(), options);
  cairo_font_options_destroy(options);
  return pen;
}

void set_font(cairo_t* pen, const TextStyle& style) {
  cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                         style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen, style.size);
}

void set_color(cairo_t* pen, Color color, double opacity = 1) {
  const auto share = [&](int shift) { return (color >> shift & 0xff) / 255.0; };
  cairo_set_source_rgba(pen, share(16), share(8), share(0), opacity);
}

bool is_noncharacter(std::string_view at) {
  const auto byte = [&](std::size_t i) { return i < at.size() ? static_cast<unsigned char>(at[i]) : 0; };
  if (byte(0) >= 0xf0) return (byte(1) & 0xf) == 0xf && byte(2) == 0xbf && byte(3) >= 0xbe;
  return byte(0) == 0xef &&
         ((byte(1) == 0xbf && byte(2) >= 0xbe) || (byte(1) == 0xb7 && byte(2) >= 0x90 && byte(2) <= 0xaf));
}

/// One of Unicode's noncharacters would make cairo give up the whole picture.
std::string drawable(std::string_view text) {
  std::string safe = shorten(printable(text), kLongestDrawnText);
  for (std::size_t at = 0; at < safe.size(); ++at) {
    if (is_noncharacter(std::string_view(safe).substr(at))) safe.replace(at, safe[at] == '\xef' ? 3 : 4, "?");
  }
  return safe;
}

cairo_status_t append_bytes(void* bytes, const unsigned char* data, unsigned length) {
  static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
  return CAIRO_STATUS_SUCCESS;
}

Surface page_surface(const Page& page, std::string& bytes) {
  if (page.format == PictureFormat::png) return image_surface(page.width, page.height);
  if (page.format == PictureFormat::pdf) {
    return {cairo_pdf_surface_create_for_stream(append_bytes, &bytes, page.width, page.height),
            cairo_surface_destroy};
  }
  Surface surface(cairo_svg_surface_create_for_stream(append_bytes, &bytes, page.width, page.height),
                  cairo_surface_destroy);
  cairo_svg_surface_set_document_unit(surface.get(), CAIRO_SVG_UNIT_PX);
  return surface;
}

void check_drawing(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  fail(ErrorCode::system, "cannot draw the picture ({}); try a smaller one", cairo_status_to_string(status));
}

}  // namespace

PictureFormat picture_format(std::string_view path) {
  const std::string suffix = lower_case(std::filesystem::path(path).extension().native());
  if (suffix == ".png") return PictureFormat::png;
  if (suffix == ".svg") return PictureFormat::svg;
  if (suffix == ".pdf") return PictureFormat::pdf;
  fail(ErrorCode::bad_request, "'{}' names no kind of picture; end it in .png, .svg or .pdf", path);
}

double Page::pixels_per_unit() const {
  // A page needs some room in units, which the least width and height give it without a zoom.
  constexpr double kLeastWidth = 320;
  constexpr double kLeastHeight = 160;
  if (zoom > 0)
    return std::min<double>({1.0 * zoom, width / kLeastWidth, height == 0 ? zoom : height / kLeastHeight});
  const double by_width = width / static_cast<double>(Page().width);
  return std::max(1.0, height == 0 ? by_width : std::min(by_width, height / 400.0));
}

double text_width(std::string_view text, const TextStyle& style) {
  static const Pen ruler = make_pen(image_surface(1, 1).get());
  set_font(ruler.get(), style);
  cairo_text_extents_t extents{};
  cairo_text_extents(ruler.get(), drawable(text).c_str(), &extents);
  return extents.x_advance;
}

std::string fit_text(std::string_view text, const TextStyle& style, double width) {
  constexpr std::size_t kFewestCharacters = 10;
  if (width < style.size) return "";
  const std::string whole = printable(text);
  std::string fitted = whole;
  double needed = text_width(fitted, style);
  while (needed > width) {
    const auto length = static_cast<double>(std::min(display_width(fitted), kLongestDrawnText));
    // Folding brackets may free more than is asked for, so the whole name is shortened each time.
    const auto characters = static_cast<std::size_t>(length * width / needed);
    if (characters < kFewestCharacters) return "";
    fitted = shorten(whole, characters);
    needed = text_width(fitted, style);
  }
  return fitted;
}

struct Canvas::State {
  explicit State(const Page& page) : surface(page_surface(page, bytes)), pen(make_pen(surface.get())) {}

  std::string bytes;
  Surface surface;
  Pen pen;
};

Canvas::Canvas(Page page, double natural_height) : page_(page), scale_(page.pixels_per_unit()) {
  if (page_.height == 0) page_.height = static_cast<std::uint32_t>(std::lround(natural_height * scale_));
  state_ = std::make_unique<State>(page_);
  check_drawing(cairo_status(state_->pen.get()));
  cairo_scale(state_->pen.get(), scale_, scale_);
  fill(bounds(), kPaper);
}

Canvas::~Canvas() = default;
Canvas::Canvas(Canvas&&) noexcept = default;

Box Canvas::bounds() const { return {0, 0, page_.width / scale_, page_.height / scale_}; }

double Canvas::snap(double units) const { return std::round(units * scale_) / scale_; }

void Canvas::fill(const Box& box, Color color) {
  cairo_t* pen = state_->pen.get();
  set_color(pen, color);
  cairo_rectangle(pen, snap(box.left), snap(box.top), snap(box.right) - snap(box.left),
                  snap(box.bottom) - snap(box.top));
  cairo_fill(pen);
}

void Canvas::outline(const Box& box, Color color) {
  const Box outer{box.left - 1, box.top - 1, box.right + 1, box.bottom + 1};
  fill({outer.left, outer.top, outer.right, box.top}, color);
  fill({outer.left, box.bottom, outer.right, outer.bottom}, color);
  fill({outer.left, box.top, box.left, box.bottom}, color);
  fill({box.right, box.top, outer.right, box.bottom}, color);
}

void Canvas::line(Point from, Point to, Color color, double thickness) {
  const double half = thickness / 2;
  if (from.x == to.x) return fill({from.x - half, from.y, from.x + half, to.y}, color);
  if (from.y == to.y) return fill({from.x, from.y - half, to.x, from.y + half}, color);
  cairo_t* pen = state_->pen.get();
  set_color(pen, color);
  cairo_set_line_width(pen, thickness);
  cairo_move_to(pen, from.x, from.y);
  cairo_line_to(pen, to.x, to.y);
  cairo_stroke(pen);
}

void Canvas::arrow(Point from, Point to, Color color, double opacity) {
  constexpr double kHeadLength = 7;
  constexpr double kHeadHalfWidth = 2.6;
  cairo_t* pen = state_->pen.get();
  cairo_save(pen);
  set_color(pen, color, opacity);
  cairo_translate(pen, to.x, to.y);
  cairo_rotate(pen, std::atan2(to.y - from.y, to.x - from.x));
  cairo_set_line_width(pen, 1);
  cairo_move_to(pen, -std::hypot(to.x - from.x, to.y - from.y), 0);
  cairo_line_to(pen, -kHeadLength, 0);
  cairo_stroke(pen);
  cairo_move_to(pen, 0, 0);
  cairo_line_to(pen, -kHeadLength, kHeadHalfWidth);
  cairo_line_to(pen, -kHeadLength, -kHeadHalfWidth);
  cairo_fill(pen);
  cairo_restore(pen);
}

void Canvas::dot(Point centre, double radius, Color color, double opacity) {
  cairo_t* pen = state_->pen.get();
  set_color(pen, color, opacity);
  cairo_new_path(pen);
  cairo_arc(pen, centre.x, centre.y, radius, 0, 2 * std::numbers::pi);
  cairo_fill(pen);
}

void Canvas::text(Point at, std::string_view text, const TextStyle& style) {
  if (style.align != TextStyle::Align::left) {
    at.x -= text_width(text, style) / (style.align == TextStyle::Align::centre ? 2 : 1);
  }
  cairo_t* pen = state_->pen.get();
  set_font(pen, style);
  set_color(pen, style.color);
  cairo_move_to(pen, at.x, snap(at.y + 0.35 * style.size));
  cairo_show_text(pen, drawable(text).c_str());
  cairo_new_path(pen);
}

void Canvas::upright_text(Point at, std::string_view text, const TextStyle& style) {
  cairo_t* pen = state_->pen.get();
  cairo_save(pen);
  cairo_translate(pen, snap(at.x), snap(at.y));
  cairo_rotate(pen, -std::numbers::pi / 2);
  this->text({0, 0}, text, style);
  cairo_restore(pen);
}

void Canvas::grid(const Box& box, std::size_t columns, std::span<const Color> cells) {
  if (cells.empty() || box.width() <= 0 || box.height() <= 0) return;
  std::size_t shapes = cells.size() / columns;
  for (std::size_t i = 1; i < cells.size(); ++i) shapes += cells[i] != cells[i - 1] ? 1 : 0;
  if (page_.format != PictureFormat::png && shapes <= kMostGridShapes)
    return grid_as_shapes(box, columns, cells);
  grid_as_image(box, columns, cells);
}

void Canvas::grid_as_shapes(const Box& box, std::size_t columns, std::span<const Color> cells) {
  const std::size_t rows = cells.size() / columns;
  const auto x_of = [&](std::size_t column) { return box.left + box.width() * column / columns; };
  const auto y_of = [&](std::size_t row) { return box.top + box.height() * row / rows; };
  for (std::size_t row = 0; row < rows; ++row) {
    const auto line = cells.subspan(row * columns, columns);
    for (std::size_t begin = 0, end = 0; begin < columns; begin = end) {
      while (end < columns && line[end] == line[begin]) ++end;
      // Each reaches under its neighbours, or viewers would show seams between them.
      fill({x_of(begin), y_of(row), std::min(x_of(end) + 1, box.right),
            std::min(y_of(row + 1) + 1, box.bottom)},
           line[begin]);
    }
  }
}

void Canvas::grid_as_image(const Box& box, std::size_t columns, std::span<const Color> cells) {
  const auto pixel = [&](double units) { return static_cast<std::size_t>(std::lround(units * scale_)); };
  const std::size_t width = pixel(box.right) - pixel(box.left);
  const std::size_t height = pixel(box.bottom) - pixel(box.top);
  const std::size_t rows = cells.size() / columns;
  const Surface image = image_surface(width, height);
  check_drawing(cairo_surface_status(image.get()));
  for (std::size_t y = 0; y < height; ++y) {
    auto* line = reinterpret_cast<Color*>(cairo_image_surface_get_data(image.get()) +
                                          y * cairo_image_surface_get_stride(image.get()));
    const Color* source = &cells[(2 * y + 1) * rows / (2 * height) * columns];
    for (std::size_t x = 0; x < width; ++x) line[x] = source[(2 * x + 1) * columns / (2 * width)];
  }
  cairo_surface_mark_dirty(image.get());

  cairo_t* pen = state_->pen.get();
  cairo_save(pen);
  cairo_identity_matrix(pen);
  cairo_set_source_surface(pen, image.get(), pixel(box.left), pixel(box.top));
  cairo_pattern_set_filter(cairo_get_source(pen), CAIRO_FILTER_NEAREST);
  cairo_paint(pen);
  cairo_restore(pen);
}

void Canvas::clip(const Box& box) {
  cairo_rectangle(state_->pen.get(), box.left, box.top, box.width(), box.height());
  cairo_clip(state_->pen.get());
}

void Canvas::unclip() { cairo_reset_clip(state_->pen.get()); }

std::string Canvas::finish() {
  cairo_surface_t* surface = state_->surface.get();
  check_drawing(cairo_status(state_->pen.get()));
  if (page_.format == PictureFormat::png) {
    check_drawing(cairo_surface_write_to_png_stream(surface, append_bytes, &state_->bytes));
  }
  cairo_surface_finish(surface);
  check_drawing(cairo_surface_status(surface));
  return std::move(state_->bytes);
}

}  // namespace rankscope::client
