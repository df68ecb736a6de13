#include "client/cli/picture_options.h"

#include "client/output/picture_file.h"
#include "client/output/table_maker.h"

namespace rankscope::client {

void PictureOptions::declare(Options& options, bool required) {
  const auto take_path = [this](const std::string& path) {
    page_.format = picture_format(path);
    path_ = path;
  };
  options.value("-o,--output", "FILE", "the picture to write: .png, .svg or .pdf", take_path).required =
      required;
  options.number("--width", "in pixels", page_.width, 320, 16'000);
  options.number("--height", "in pixels (default: what the content needs)", page_.height, 160, 16'000);
  options.number("--zoom", "draw lettering and rows this many times as large (default: by the width)",
                 page_.zoom, 1, 10);
  options.text("--title", "TEXT", "instead of the trace's name", title_);
}

void PictureOptions::write(Canvas& canvas, Invocation& invocation) const {
  if (invocation.take_picture) return invocation.take_picture(canvas.finish());
  write_picture(path_, signed_picture(canvas.finish()), invocation.access.local_sources());
}

void PictureOptions::save(Canvas canvas, Invocation& invocation) const {
  write(canvas, invocation);
  if (invocation.format == Format::table) return;
  auto record = TableMaker::record();
  record.text("file", path_).integer("width", canvas.page().width).integer("height", canvas.page().height);
  invocation.print(record.table());
}

}  // namespace rankscope::client
