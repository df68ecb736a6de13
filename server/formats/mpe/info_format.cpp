#include "server/formats/mpe/info_format.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/error.h"
#include "common/text.h"
#include "server/formats/mpe/log_file.h"
#include "server/formats/mpe/names.h"

namespace rankscope::mpe {
namespace {

/// Splits the next value's bytes off `rest`. Absent if they are not all there.
std::optional<std::string_view> take_value(char type, std::string_view& rest) {
  std::size_t length = 0;
  if (type == 's' && rest.size() >= 2) {
    length = number_at<std::uint16_t>(rest, 0);
    rest.remove_prefix(2);
  } else if (type == 'h') {
    length = 2;
  } else if (type == 'd' || type == 'x' || type == 'e') {
    length = 4;
  } else if (type == 'l' || type == 'X' || type == 'E') {
    length = 8;
  } else {
    return std::nullopt;
  }
  if (length > rest.size()) return std::nullopt;
  const std::string_view value = rest.substr(0, length);
  rest.remove_prefix(length);
  return value;
}

std::optional<std::int64_t> integer_value(char type, std::string_view value) {
  if (type == 'h') return number_at<std::int16_t>(value, 0);
  if (type == 'd') return number_at<std::int32_t>(value, 0);
  if (type == 'l') return number_at<std::int64_t>(value, 0);
  return std::nullopt;
}

void write_real(JsonWriter& json, std::floating_point auto real) {
  if (std::isfinite(real)) {
    json.number(real);
  } else {
    json.text(fmt::format("{}", real));
  }
}

void write_field(JsonWriter& json, char type, std::string_view value) {
  if (const auto integer = integer_value(type, value)) json.number(*integer);
  if (type == 'e') write_real(json, number_at<float>(value, 0));
  if (type == 'E') write_real(json, number_at<double>(value, 0));
  if (type == 'x') json.text(fmt::format("0x{:x}", number_at<std::uint32_t>(value, 0)));
  if (type == 'X') json.text(fmt::format("0x{:x}", number_at<std::uint64_t>(value, 0)));
  if (type == 's') json.text(field_text(value));
}

/// ", msg_size=" is "msg_size".
std::string_view name_within(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n,;:=";
  text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
  return text.substr(0, text.find_last_not_of(kSeparators) + 1);
}

}  // namespace

InfoFormat::InfoFormat(std::string_view format) {
  for (std::size_t mark = format.find('%'); mark != std::string_view::npos && mark + 1 < format.size();
       mark = format.find('%')) {
    add(format.substr(0, mark), format[mark + 1]);
    format.remove_prefix(mark + 2);
  }
}

void InfoFormat::add(std::string_view text, char type) {
  constexpr std::size_t kMostFields = 256;
  if (fields_.size() == kMostFields) return;
  const std::string name = to_utf8(name_within(text));
  Field field{name, type, contains_word(name, "size"), contains_word(name, "tag")};
  if (name.empty() || std::ranges::count(fields_, name, &Field::name) > 0)
    field.name = fmt::format("{} {}", name.empty() ? "value" : name, fields_.size() + 1);
  fields_.push_back(std::move(field));
}

AttributesRef InfoFormat::attributes(std::string_view bytes, TrackRef owner, JsonWriter& json,
                                     TraceSink& sink) const {
  if (fields_.empty() || !sink.takes(owner)) return AttributesRef::none;
  bool has_members = false;
  for (const Field& field : fields_) {
    const auto value = take_value(field.type, bytes);
    if (!value) break;
    if (!std::exchange(has_members, true)) json.begin_object();
    write_field(json.key(field.name), field.type, *value);
  }
  return has_members ? sink.attributes(json.end_object().take()) : AttributesRef::none;
}

LinkInfo InfoFormat::link_info(std::string_view bytes) const {
  LinkInfo info;
  for (const Field& field : fields_) {
    const auto value = take_value(field.type, bytes);
    if (!value) break;
    const auto integer = integer_value(field.type, *value);
    if (integer && field.is_size && *integer >= 0) info.bytes = *integer;
    if (integer && field.is_tag) info.tag = *integer;
  }
  return info;
}

}  // namespace rankscope::mpe
