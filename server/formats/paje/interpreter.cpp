#include "server/formats/paje/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "server/formats/input/numbers.h"
#include "server/formats/paje/producers.h"

namespace rankscope::paje {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

/// Whether `text` is a JSON number without sign or exponent.
bool is_plain_number(std::string_view text) {
  const auto point = std::ranges::find_if_not(text, is_digit);
  if (point == text.begin() || (text[0] == '0' && point != text.begin() + 1)) return false;
  return point == text.end() ||
         (*point == '.' && point + 1 != text.end() && std::all_of(point + 1, text.end(), is_digit));
}

std::optional<std::uint64_t> bytes_in(std::string_view text) {
  FineTime number;
  if (text.empty() || !parse_decimal(text, 0, number) || number.whole < 0) return std::nullopt;
  return number.rounded();
}

}  // namespace

Interpreter::Interpreter(InputStream& input, std::size_t file, const ReadOptions& options, TraceSink& sink)
    : input_(input),
      sink_(sink),
      line_(input),
      tree_(sink, file),
      variables_(sink),
      unit_given_(options.time_unit_ns.has_value()),
      unit_factor_(options.time_unit_ns.value_or(kSecond)) {
  if (unit_factor_ <= 0) fail(ErrorCode::bad_request, "the time unit must be at least 1ns");
  for (; unit_factor_ % 10 == 0; unit_factor_ /= 10) ++unit_power_;
  types_.add({}, "0");
}

[[gnu::flatten]] void Interpreter::run() {
  while (line_.next()) {
    read_line();
    input_.report_progress(sink_);
  }
  finish();
}

void Interpreter::read_line() {
  if (line_.size() == 0) {
    if (!line_.fault().empty()) skip_line("damaged_line", line_.fault());
    return;
  }
  if (line_[0].starts_with('%')) {
    if (!layouts_.declare(line_)) skip_line("damaged_line", "does not belong in the header");
    return;
  }
  const Layout* layout = layouts_.find(line_[0]);
  if (layout == nullptr) return skip_line("unknown_event", "has the undeclared id", line_[0]);
  if (layout->kind == EventKind::unsupported) {
    return skip_line("unsupported_event", "is of the unsupported kind", layout->event_name);
  }
  if (line_.size() <= layout->last_required)
    return skip_line("missing_field", "lacks a field of", layout->event_name);

  const Event event{*layout, line_};
  if (layout->kind == EventKind::define_type) return define_type(event);
  if (layout->kind == EventKind::define_value) return define_value(event);
  if (!read_time(event[Field::time]))
    return skip_line("bad_time", "has the unusable time", event[Field::time]);
  has_events_ |= layout->kind != EventKind::create_container;
  play(event);
}

bool Interpreter::read_time(std::string_view text) {
  FineTime fine;
  if (!parse_decimal(text, unit_power_, fine)) return false;
  const Time time = (unit_factor_ == 1 ? fine : fine.times(unit_factor_)).rounded();
  if (!is_valid_time(time)) return false;
  time_ = time;
  return true;
}

void Interpreter::define_type(const Event& event) {
  Type& type = types_.add(event[Field::alias], event[Field::name]);
  type.color = parse_color(event[Field::color]);
  type.is_variable = event.layout.event_name == "PajeDefineVariableType";
}

void Interpreter::define_value(const Event& event) {
  if (Type* type = known_type(event[Field::type])) {
    type->define_value(event[Field::alias], event[Field::name]).color = parse_color(event[Field::color]);
  }
}

void Interpreter::play(const Event& event) {
  const EventKind kind = event.layout.kind;
  if (kind == EventKind::destroy_container) {
    if (Container* container = known_container(event[Field::name])) tree_.destroy(*container, time_);
    return;
  }
  Type* type = known_type(event[Field::type]);
  Container* container = type != nullptr ? live_container(event[Field::container]) : nullptr;
  if (container == nullptr) return;
  switch (kind) {
    case EventKind::create_container:
      return tree_.create(event[Field::alias], event[Field::name], *type, *container);
    case EventKind::new_event:
      return add_marker(event, *container, *type);
    case EventKind::set_variable:
    case EventKind::add_variable:
    case EventKind::sub_variable:
      return change_variable(event, *container, *type);
    case EventKind::start_link:
    case EventKind::end_link:
      return add_link_end(event, *container, *type);
    default:
      return change_state(event, *container, *type);
  }
}

void Interpreter::change_state(const Event& event, Container& container, Type& type) {
  const EventKind kind = event.layout.kind;
  if (kind == EventKind::push_state || kind == EventKind::set_state) {
    StateTrack& track = tree_.track(container, type);
    const FunctionRef function = function_of(type.value(event[Field::value]));
    const AttributesRef attributes = attributes_of(event, track.ref);
    if (kind == EventKind::set_state) return track.set(sink_, time_, function, attributes);
    return track.push(sink_, time_, function, attributes);
  }
  StateTrack* track = container.find_track(type);
  if (kind == EventKind::reset_state) {
    if (track != nullptr) track->reset(sink_, time_);
  } else if (track == nullptr || !track->pop(sink_, time_)) {
    skip_line("unmatched_pop", "pops an empty stack");
  }
}

void Interpreter::change_variable(const Event& event, Container& container, const Type& type) {
  const auto value = parse_finite(event[Field::value]);
  if (!value) return skip_line("bad_value", "gives a variable the value", event[Field::value]);
  const CounterRef counter = variables_.counter(container, type);
  if (event.layout.kind == EventKind::set_variable) return sink_.set_counter(counter, time_, *value);
  sink_.add_to_counter(counter, time_, event.layout.kind == EventKind::add_variable ? *value : -*value);
}

void Interpreter::add_marker(const Event& event, Container& container, Type& type) {
  const TextRef label = label_of(type, type.value(event[Field::value]));
  sink_.marker(container.index == 0 ? ArrowEnd{time_} : tree_.place(container, time_), label,
               attributes_of(event, TrackRef::none));
}

void Interpreter::add_link_end(const Event& event, const Container& container, Type& type) {
  Container* at = known_container(event[Field::end]);
  if (at == nullptr) return;
  Value& value = type.value(event[Field::value]);
  // Wiring joins hosts, routers and cables, which are no processes.
  const bool wiring = is_wiring(value, time_);
  if (!wiring) tree_.fix_ranks();
  const ArrowEnd end = wiring ? ArrowEnd{time_} : tree_.place(*at, time_);
  // The sink counts the ends that it does not keep, but needs nothing of them.
  if (!sink_.takes(end.track)) return sink_.link_end({}, end, {});
  const LinkKey key = link_key(event[Field::key], std::uint64_t{container.index} << 32 | type.index);
  LinkInfo info{.kind = wiring ? ArrowKind::wiring : ArrowKind::message,
                .bytes = bytes_in(event[Field::size])};
  if (event.layout.kind == EventKind::end_link) {
    at->first_track.settle(sink_, time_);
    return sink_.link_end(key, end, info);
  }
  const std::string_view tag = event[Field::tag];
  info.tag = tag.empty() ? tag_of_link(type, value, event[Field::key]) : parse_integer(tag).value_or(kNoTag);
  info.label = label_of(type, value);
  at->first_track.settle(sink_);
  sink_.link_start(key, end, info);
}

void Interpreter::finish() {
  if (!has_events_)
    sink_.warn("no_events",
               fmt::format("{} ends before its first event; it may be cut short", input_.path()));
  if (const std::uint64_t open = tree_.finish(time_); open > 0) {
    sink_.warn(
        "unclosed_state",
        fmt::format("a pushed state was never popped, and ends with the last line of {}", input_.path()),
        open);
  }
  variables_.finish(types_.all(), tree_, input_.path());
  if (const std::string_view producer = producer_in_milliseconds(types_); !producer.empty() && !unit_given_) {
    sink_.warn("time_unit",
               fmt::format("times in {} were read as seconds, but it looks like a trace of {}, which "
                           "writes milliseconds; if so, give --time-unit ms",
                           input_.path(), producer));
  }
}

Type* Interpreter::known_type(std::string_view identifier) {
  Type* type = types_.find(identifier);
  if (type == nullptr) skip_line("unknown_type", "names the undefined type", identifier);
  return type;
}

Container* Interpreter::known_container(std::string_view identifier) {
  Container* container = tree_.find(identifier);
  if (container == nullptr) skip_line("unknown_container", "names the unknown container", identifier);
  return container;
}

Container* Interpreter::live_container(std::string_view identifier) {
  Container* container = known_container(identifier);
  if (container == nullptr || !container->destroyed) return container;
  skip_line("destroyed_container", "names the destroyed container", identifier);
  return nullptr;
}

FunctionRef Interpreter::function_of(Value& value) {
  if (value.function == FunctionRef::none) {
    value.function = sink_.function(value.name);
    if (value.color) sink_.describe(value.function, {.color = value.color});
  }
  return value.function;
}

TextRef Interpreter::label_of(const Type& type, Value& value) {
  if (value.label == TextRef::none) value.label = sink_.text(fmt::format("{}: {}", type.name, value.name));
  return value.label;
}

AttributesRef Interpreter::attributes_of(const Event& event, TrackRef track) {
  if (event.layout.extras.empty() || !sink_.takes(track)) return AttributesRef::none;
  bool has_members = false;
  for (const Layout::Extra& extra : event.layout.extras) {
    const std::string_view text = line_[extra.position];
    if (text.empty() || text == "NA") continue;
    if (!std::exchange(has_members, true)) json_.begin_object();
    json_.key(extra.name);
    if (is_plain_number(text)) {
      json_.embed(text);
    } else {
      json_.text(text);
    }
  }
  return has_members ? sink_.attributes(json_.end_object().take()) : AttributesRef::none;
}

[[gnu::cold, gnu::noinline]] void Interpreter::skip_line(WarningKind kind, std::string_view fault,
                                                         std::string_view culprit) {
  constexpr std::size_t kMostShown = 60;
  const std::string shown = culprit.empty() ? "" : fmt::format(" '{}'", culprit.substr(0, kMostShown));
  sink_.warn(kind, fmt::format("a line {}{} and was skipped (first at {})", fault, shown, line_.place()));
}

}  // namespace rankscope::paje
