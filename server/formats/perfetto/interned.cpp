#include "server/formats/perfetto/interned.h"

#include <fmt/core.h>

#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {

struct Interned::Annotation {
  /// The tags of the value.
  enum Kind : std::uint32_t {
    none = 0,
    boolean = wire::varint(2),
    natural = wire::varint(3),
    integer = wire::varint(4),
    real = wire::fixed64(5),
    string = wire::delimited(6),
    pointer = wire::varint(7),
    json_text = wire::delimited(9),
    members = wire::delimited(11),
    elements = wire::delimited(12),
    interned_string = wire::varint(17),
  };

  std::string_view bytes;
  std::string_view name;
  Kind kind = none;
  std::uint64_t number = 0;
  std::string_view text;
};

void Interned::add(std::string_view interned_data) {
  for (wire::Fields table(interned_data); table.next();) {
    Table* texts = table.tag() == wire::delimited(1)    ? &categories_
                   : table.tag() == wire::delimited(3)  ? &annotation_names_
                   : table.tag() == wire::delimited(29) ? &strings_
                                                        : nullptr;
    if (texts == nullptr && table.tag() != wire::delimited(2)) continue;
    std::uint64_t id = 0;
    std::string_view text;
    for (wire::Fields field(table.bytes()); field.next();) {
      if (field.tag() == wire::varint(1)) id = field.number();
      if (field.tag() == wire::delimited(2)) text = field.bytes();
    }
    if (texts != nullptr) (*texts)[id] = text;
    if (texts == nullptr) event_names_[id] = {std::string(text)};
  }
}

Interned::Name* Interned::event_name(std::uint64_t id) {
  const auto found = event_names_.find(id);
  return found == event_names_.end() ? nullptr : &found->second;
}

std::string_view Interned::resolve(const Table& table, const InternedText& text) {
  const auto found = text.id ? table.find(*text.id) : table.end();
  return found == table.end() ? text.text.value_or("") : found->second;
}

Interned::Annotation Interned::decode(std::string_view bytes) const {
  Annotation annotation{bytes};
  for (wire::Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case wire::varint(1):
        annotation.name = resolve(annotation_names_, {.id = field.number()});
        break;
      case wire::delimited(10):
        annotation.name = field.bytes();
        break;
      case Annotation::interned_string:
        annotation.kind = Annotation::string;
        annotation.text = resolve(strings_, {.id = field.number()});
        break;
      case Annotation::string:
      case Annotation::json_text:  // It need not be sound, so it stays text.
        annotation.kind = Annotation::string;
        annotation.text = field.bytes();
        break;
      case Annotation::boolean:
      case Annotation::natural:
      case Annotation::integer:
      case Annotation::real:
      case Annotation::pointer:
      case Annotation::members:
      case Annotation::elements:
        annotation.kind = static_cast<Annotation::Kind>(field.tag());
        annotation.number = field.number();
        break;
      default:
        break;
    }
  }
  return annotation;
}

void Interned::write_value(const Annotation& annotation, int depth, JsonWriter& json) const {
  constexpr int kMostDepth = 32;
  const bool is_object = annotation.kind == Annotation::members;
  if ((is_object || annotation.kind == Annotation::elements) && depth < kMostDepth) {
    is_object ? json.begin_object() : json.begin_array();
    for (wire::Fields field(annotation.bytes); field.next();) {
      if (field.tag() != annotation.kind) continue;
      const Annotation inner = decode(field.bytes());
      if (is_object) json.key(inner.name);
      write_value(inner, depth + 1, json);
    }
    is_object ? json.end_object() : json.end_array();
    return;
  }
  switch (annotation.kind) {
    // clang-format off
    case Annotation::boolean: json.boolean(annotation.number != 0); break;
    case Annotation::natural: json.number(annotation.number); break;
    case Annotation::integer: json.number(static_cast<std::int64_t>(annotation.number)); break;
    case Annotation::real: json.number(std::bit_cast<double>(annotation.number)); break;
    case Annotation::string: json.text(annotation.text); break;
    case Annotation::pointer: json.text(fmt::format("{:#x}", annotation.number)); break;
    default: json.null();
      // clang-format on
  }
}

std::string_view Interned::attributes(std::span<const std::string_view> annotations, JsonWriter& json) const {
  json.begin_object();
  for (const std::string_view bytes : annotations) {
    const Annotation annotation = decode(bytes);
    write_value(annotation, 0, json.key(annotation.name));
  }
  return json.end_object().take();
}

std::string Interned::value_of(std::span<const std::string_view> annotations, std::string_view name) const {
  for (const std::string_view bytes : annotations) {
    const Annotation annotation = decode(bytes);
    if (annotation.name != name) continue;
    const bool is_number = annotation.kind == Annotation::natural || annotation.kind == Annotation::integer;
    return is_number ? std::to_string(annotation.number) : std::string(annotation.text);
  }
  return {};
}

}  // namespace rankscope::perfetto
