#include "server/formats/perfetto/interned.h"

#include <fmt/core.h>

#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {

struct Interned::Text {
  std::string_view text;
  std::string_view quoted;  ///< The same, if it is interned.

  void append_to(std::string& json) const {
    if (quoted.empty()) return wire::append_quoted(json, text);
    json += quoted;
  }
};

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
  Text name;
  Kind kind = none;
  std::uint64_t number = 0;
  Text value;
};

[[gnu::noinline]] void Interned::add(std::string_view interned_data) {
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
    if (texts != nullptr) texts->insert_or_assign(id, wire::RecurringText(text));
    if (texts == nullptr) event_names_[id] = {std::string(text)};
  }
}

Interned::Name* Interned::event_name(std::uint64_t id) {
  const auto found = event_names_.find(id);
  return found == event_names_.end() ? nullptr : &found->second;
}

Interned::Text Interned::look_up(const Table& table, std::uint64_t id) {
  const auto found = table.find(id);
  return found == table.end() ? Text() : Text{found->second.text, found->second.quoted};
}

std::string_view Interned::category(const InternedText& text) const {
  return text.id ? look_up(categories_, *text.id).text : text.text.value_or("");
}

[[gnu::flatten]] Interned::Annotation Interned::decode(std::string_view bytes) const {
  Annotation annotation{bytes};
  for (wire::Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case wire::varint(1):
        annotation.name = look_up(annotation_names_, field.number());
        break;
      case wire::delimited(10):
        annotation.name = {field.bytes()};
        break;
      case Annotation::interned_string:
        annotation.kind = Annotation::string;
        annotation.value = look_up(strings_, field.number());
        break;
      case Annotation::string:
      case Annotation::json_text:  // It need not be sound, so it stays text.
        annotation.kind = Annotation::string;
        annotation.value = {field.bytes()};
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

void Interned::write_value(const Annotation& annotation, int depth, std::string& json) const {
  constexpr int kMostDepth = 32;
  const bool is_object = annotation.kind == Annotation::members;
  if ((is_object || annotation.kind == Annotation::elements) && depth < kMostDepth) {
    char before = is_object ? '{' : '[';
    for (wire::Fields field(annotation.bytes); field.next();) {
      if (field.tag() != annotation.kind) continue;
      const Annotation inner = decode(field.bytes());
      json += std::exchange(before, ',');
      if (is_object) inner.name.append_to(json);
      if (is_object) json += ':';
      write_value(inner, depth + 1, json);
      if (json.size() > wire::kMostAttributeBytes) return;
    }
    json += is_object ? '}' : ']';
    return;
  }
  switch (annotation.kind) {
      // clang-format off
    case Annotation::boolean: json += annotation.number != 0 ? "true" : "false"; break;
    case Annotation::natural: wire::append_integer(json, annotation.number); break;
    case Annotation::integer: wire::append_integer(json, static_cast<std::int64_t>(annotation.number)); break;
    case Annotation::real: wire::append_real(json, std::bit_cast<double>(annotation.number)); break;
    case Annotation::string: annotation.value.append_to(json); break;
    case Annotation::pointer: json += fmt::format("\"{:#x}\"", annotation.number); break;
    default: json += "null";
      // clang-format on
  }
}

[[gnu::noinline]] void Interned::write_attributes(std::span<const std::string_view> annotations,
                                                  std::string& json,
                                                  std::vector<std::string_view>& names) const {
  json.clear();
  names.clear();
  for (const std::string_view bytes : annotations) {
    const Annotation annotation = decode(bytes);
    names.push_back(annotation.name.text);
    json += json.empty() ? '{' : ',';
    annotation.name.append_to(json);
    write_value(annotation, 0, json += ':');
    if (json.size() > wire::kMostAttributeBytes) return;
  }
  json += '}';
}

[[gnu::noinline]] std::string Interned::value_of(std::span<const std::string_view> annotations,
                                                 std::string_view name) const {
  for (const std::string_view bytes : annotations) {
    const Annotation annotation = decode(bytes);
    if (annotation.name.text != name) continue;
    const bool is_number = annotation.kind == Annotation::natural || annotation.kind == Annotation::integer;
    return is_number ? std::to_string(annotation.number) : std::string(annotation.value.text);
  }
  return {};
}

}  // namespace rankscope::perfetto
