#include "server/formats/paraver/lines.h"

namespace rankscope::paraver {

std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::size_t LineReader::find_line_end(std::string_view bytes) const {
  return line_end_ != 0 ? bytes.find(line_end_) : bytes.find_first_of("\r\n");
}

bool LineReader::next() {
  for (text_ = {}; text_.empty();) {
    offset_ = input_.offset();
    std::string_view bytes = input_.window(1);
    if (bytes.empty()) return false;
    bool is_too_long = false;
    std::size_t end = find_line_end(bytes);
    while (end == std::string_view::npos) {
      if (bytes.size() >= kMostLineBytes) {
        is_too_long = true;
        input_.consume(bytes.size());
        bytes = {};
      }
      const std::size_t known = bytes.size();
      bytes = input_.window(std::min(2 * known + 1, kMostLineBytes));
      if (bytes.size() == known) break;
      end = find_line_end(bytes);
    }
    has_line_end_ = end != std::string_view::npos;
    if (has_line_end_ && line_end_ == 0) {
      bytes = input_.window(end + 2);
      line_end_ = bytes.substr(end, 2) == "\r\n" ? '\n' : bytes[end];
    }
    input_.consume(has_line_end_ ? end + 1 : bytes.size());
    if (is_too_long) break;
    text_ = trimmed(bytes.substr(0, end));
  }
  return true;
}

}  // namespace rankscope::paraver
