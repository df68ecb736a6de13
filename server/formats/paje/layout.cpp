#include "server/formats/paje/layout.h"

#include <algorithm>

namespace rankscope::paje {
namespace {

template <class... Fields>
constexpr std::uint32_t bits_of(Fields... fields) {
  return ((1U << static_cast<unsigned>(fields)) | ...);
}

constexpr std::uint32_t kDefinitionFields = bits_of(Field::name, Field::type);
constexpr std::uint32_t kTrackFields = bits_of(Field::time, Field::type, Field::container);
constexpr std::uint32_t kValueFields = kTrackFields | bits_of(Field::value);
constexpr std::uint32_t kLinkFields = kValueFields | bits_of(Field::end, Field::key);

struct KnownEvent {
  std::string_view name;
  EventKind kind;
  std::uint32_t required;
};

constexpr KnownEvent kKnownEvents[] = {
    {"PajeDefineContainerType", EventKind::define_type, bits_of(Field::name)},
    {"PajeDefineStateType", EventKind::define_type, kDefinitionFields},
    {"PajeDefineEventType", EventKind::define_type, kDefinitionFields},
    {"PajeDefineVariableType", EventKind::define_type, kDefinitionFields},
    {"PajeDefineLinkType", EventKind::define_type, kDefinitionFields},
    {"PajeDefineEntityValue", EventKind::define_value, kDefinitionFields},
    {"PajeCreateContainer", EventKind::create_container, kTrackFields | bits_of(Field::name)},
    {"PajeDestroyContainer", EventKind::destroy_container, bits_of(Field::time, Field::name)},
    {"PajeSetState", EventKind::set_state, kValueFields},
    {"PajePushState", EventKind::push_state, kValueFields},
    {"PajePopState", EventKind::pop_state, kTrackFields},
    {"PajeResetState", EventKind::reset_state, kTrackFields},
    {"PajeNewEvent", EventKind::new_event, kValueFields},
    {"PajeSetVariable", EventKind::set_variable, kValueFields},
    {"PajeAddVariable", EventKind::add_variable, kValueFields},
    {"PajeSubVariable", EventKind::sub_variable, kValueFields},
    {"PajeStartLink", EventKind::start_link, kLinkFields},
    {"PajeEndLink", EventKind::end_link, kLinkFields},
};

struct KnownField {
  std::string_view name;
  Field field;
};

constexpr KnownField kKnownFields[] = {
    {"Time", Field::time},           {"Name", Field::name},
    {"Alias", Field::alias},         {"Type", Field::type},
    {"ContainerType", Field::type},  {"EntityType", Field::type},
    {"Container", Field::container}, {"Value", Field::value},
    {"Color", Field::color},         {"StartContainer", Field::end},
    {"SourceContainer", Field::end}, {"EndContainer", Field::end},
    {"DestContainer", Field::end},   {"Key", Field::key},
    {"Size", Field::size},           {"MPITAG", Field::tag},
};

/// The words of a header line, whether or not blanks follow its "%".
std::string_view header_word(const LineReader& line, std::size_t index) {
  if (line[0] == "%") return line[index + 1];
  return index == 0 ? line[0].substr(1) : line[index];
}

}  // namespace

bool is_event_def(const LineReader& line) {
  return line[0].starts_with('%') && header_word(line, 0) == "EventDef";
}

bool Layouts::declare(const LineReader& line) {
  const std::string_view word = header_word(line, 0);
  if (word.empty()) return true;
  if (word == "EventDef") {
    open_ = nullptr;
    if (header_word(line, 2).empty()) return false;
    open(header_word(line, 1), header_word(line, 2));
  } else if (open_ == nullptr || field_count_ == LineReader::kMostTokens) {
    return false;
  } else if (word == "EndEventDef") {
    open_ = nullptr;
  } else {
    add_field(word);
  }
  return true;
}

void Layouts::open(std::string_view event_name, std::string_view id) {
  open_ = &(by_id_[id] = {.event_name = std::string(event_name)});
  open_->positions.fill(Layout::kAbsent);
  field_count_ = 0;
  required_ = 0;
  const auto* known = std::ranges::find(kKnownEvents, event_name, &KnownEvent::name);
  if (known == std::end(kKnownEvents)) return;
  open_->kind = known->kind;
  required_ = known->required;
}

void Layouts::add_field(std::string_view name) {
  const std::size_t position = ++field_count_;
  if (open_->kind == EventKind::destroy_container && name == "Container") name = "Name";
  const auto* known = std::ranges::find(kKnownFields, name, &KnownField::name);
  if (known != std::end(kKnownFields)) {
    std::size_t& first = open_->positions[static_cast<std::size_t>(known->field)];
    first = std::min(first, position);
    if (required_ & bits_of(known->field)) {
      required_ &= ~bits_of(known->field);
      if (required_ == 0) open_->last_required = position;
      return;
    }
  }
  open_->extras.push_back({position, std::string(name)});
}

}  // namespace rankscope::paje
