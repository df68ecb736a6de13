#include "server/formats/wire/fields.h"

namespace rankscope::wire {

std::optional<FieldHead> head_of(std::string_view bytes) {
  Fields field(bytes.substr(0, FieldHead::kMostBytes));
  if (!field.read_head()) return std::nullopt;
  return FieldHead{field.tag(), field.number(), field.position()};
}

bool is_message(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto head = head_of(bytes);
    if (!head || head->content_size() > bytes.size() - head->size) return false;
    bytes.remove_prefix(head->size + head->content_size());
  }
  return true;
}

}  // namespace rankscope::wire
