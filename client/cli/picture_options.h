#pragma once

#include <string>

#include "client/cli/command.h"
#include "client/picture/canvas.h"

namespace rankscope::client {

/// The options of every command that can draw: -o, --width, --height, --zoom and --title.
class PictureOptions {
 public:
  void declare(Options& options, bool required);

  bool is_wanted() const { return !path_.empty(); }
  const Page& page() const { return page_; }
  std::string title_or(const std::string& usual) const { return title_.empty() ? usual : title_; }

  /// Finishes the picture and writes its file.
  void write(Canvas& canvas, Invocation& invocation) const;
  /// The same for a command that has no other answer, whose JSON or CSV then is the file's name and size.
  void save(Canvas canvas, Invocation& invocation) const;

 private:
  std::string path_;
  std::string title_;
  Page page_;
};

}  // namespace rankscope::client
