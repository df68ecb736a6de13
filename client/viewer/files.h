#pragma once

#include <span>
#include <string_view>

namespace rankscope {

struct ViewerFile {
  std::string_view path;  // Relative, such as "index.html".
  std::string_view content_type;
  std::string_view content;
};

/// The browser viewer's files, which live as long as the program.
std::span<const ViewerFile> viewer_files();

}  // namespace rankscope
