#include "server/formats/paje/interpreter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "server/base/pack.h"
#include "server/formats/input/numbers.h"
#include "server/formats/paje/producers.h"

namespace rankscope::paje {
namespace {

bool is_attribute(std::string_view text) { return !text.empty() && text != "NA"; }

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
      clock_(options.time_unit_ns),
      unit_given_(options.time_unit_ns.has_value()) {
  types_.add({}, "0");
}

void Interpreter::run() {
  for (std::size_t stripe = 0; stripe < sink_.digest_count(); ++stripe) {
    const std::string_view digest = sink_.digest(stripe).bytes;
    if (unpack<std::uint64_t>(digest.substr(0, sizeof(std::uint64_t))) != line_.end()) break;
    noted_time_ = 0;
    read_lines(digest.substr(sizeof(std::uint64_t)));
    sink_.progress(static_cast<double>(stripe) / static_cast<double>(sink_.digest_count()));
  }
  noted_time_ = 0;
  NoteTaker taker(clock_);
  for (std::vector<LineNote> notes;; notes.clear()) {
    input_.report_progress(sink_);
    if (!taker.take(line_, UINT64_MAX, notes)) return finish();
    read_lines({reinterpret_cast<const char*>(notes.data()), notes.size() * sizeof(LineNote)});
  }
}

[[gnu::noinline, gnu::flatten]] void Interpreter::read_lines(std::string_view notes) {
  for (; !notes.empty(); notes.remove_prefix(sizeof(LineNote))) {
    LineNote note{};
    std::memcpy(&note, notes.data(), sizeof note);
    if (note.kind() != LineNote::Kind::repeats || subjects_[note.shape()].era != era_) [[unlikely]] {
      read_noted_line(note);
      continue;
    }
    const Subject& subject = subjects_[note.shape()];
    clock_.set(noted_time_ += note.later());
    if (subject.is_foreign && subject.track->deepen(subject.deepens)) {
      line_.pass(note.length());
      continue;
    }
    if (subject.needs_text) {
      line_.next();
    } else {
      line_.pass(note.length());
    }
    play({*subject.layout, line_}, subject);
  }
}

[[gnu::noinline]] void Interpreter::read_noted_line(LineNote note) {
  noted_time_ += note.kind() == LineNote::Kind::leaps ? note.later() * LineNote::kLeap : note.later();
  if (note.kind() == LineNote::Kind::leaps) return;
  shape_ = note.shape();
  if (subjects_.size() <= shape_) subjects_.resize(shape_ + 1);
  subjects_[shape_].era = 0;
  if (line_.next()) read_line();
}

void Interpreter::remember(Subject subject) {
  const PlainLine* line = line_.plain();
  if (shape_ == 0 || line == nullptr) return;
  // Every line of the shape must have this subject, and lack no field.
  const Layout& layout = *subject.layout;
  const bool is_link = subject.end != nullptr;
  const std::size_t last = last_token_of_shape(*line);
  if (layout[Field::time] != 1 || line->has(6) != is_link ||
      (is_link ? layout[Field::key] != last + 1 || layout.last_required != last + 1
               : layout.last_required > last)) {
    return;
  }
  const auto says_something = [&](const Layout::Extra& extra) {
    return has_tail(*line) || is_attribute(line_[extra.position]);
  };
  const bool is_own = subject.track == nullptr || !subject.track->is_foreign;
  subject.deepens = layout.kind == EventKind::push_state ? 1 : layout.kind == EventKind::pop_state ? -1 : 0;
  subject.is_foreign = !is_own && (is_link ? !is_wiring(*subject.value, 0) : subject.deepens != 0);
  subject.needs_text = is_link || (is_own && std::ranges::any_of(layout.extras, says_something));
  subject.era = era_;
  subjects_[shape_] = subject;
}

[[gnu::noinline, gnu::flatten]] void Interpreter::read_line() {
  if (!line_.has(0)) {
    if (!line_.fault().empty()) skip_line("damaged_line", line_.fault());
    return;
  }
  if (line_[0].starts_with('%')) {
    ++era_;
    if (!layouts_.declare(line_)) skip_line("damaged_line", "does not belong in the header");
    return;
  }
  const Layout* layout = layouts_.find(line_[0]);
  if (layout == nullptr) return skip_line("unknown_event", "has the undeclared id", line_[0]);
  if (layout->kind == EventKind::unsupported) {
    return skip_line("unsupported_event", "is of the unsupported kind", layout->event_name);
  }
  if (!line_.has(layout->last_required))
    return skip_line("missing_field", "lacks a field of", layout->event_name);

  const Event event{*layout, line_};
  if (layout->kind <= EventKind::destroy_container) ++era_;
  if (layout->kind == EventKind::define_type) return define_type(event);
  if (layout->kind == EventKind::define_value) return define_value(event);
  if (!clock_.read(event[Field::time]))
    return skip_line("bad_time", "has the unusable time", event[Field::time]);
  has_events_ |= layout->kind != EventKind::create_container;
  resolve(event);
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

void Interpreter::resolve(const Event& event) {
  const EventKind kind = event.layout.kind;
  if (kind == EventKind::destroy_container) {
    if (Container* container = known_container(event[Field::name])) tree_.destroy(*container, clock_.now());
    return;
  }
  Type* type = known_type(event[Field::type]);
  Container* container = type != nullptr ? known_container(event[Field::container]) : nullptr;
  if (container == nullptr) return;
  if (container->destroyed)
    return skip_line("destroyed_container", "names the destroyed container", event[Field::container]);
  Subject subject{&event.layout, type, container};
  switch (kind) {
    case EventKind::create_container:
      return tree_.create(event[Field::alias], event[Field::name], *type, *container);
    case EventKind::set_variable:
    case EventKind::add_variable:
    case EventKind::sub_variable:
      return change_variable(event, *container, *type);
    case EventKind::pop_state:
    case EventKind::reset_state:
      subject.track = container->find_track(*type);
      if (subject.track != nullptr) break;
      return play(event, subject);
    case EventKind::start_link:
    case EventKind::end_link:
      subject.end = known_container(event[Field::end]);
      if (subject.end == nullptr) return;
      subject.track = &subject.end->first_track;
      subject.value = &type->value(event[Field::value]);
      break;
    default:
      if (kind != EventKind::new_event) subject.track = &tree_.track(*container, *type);
      subject.value = &type->value(event[Field::value]);
  }
  play(event, subject);
  if (!type->is_passing(subject.value)) remember(subject);
}

void Interpreter::play(const Event& event, const Subject& subject) {
  const EventKind kind = event.layout.kind;
  if (kind < EventKind::new_event) return change_state(event, subject);
  if (kind == EventKind::new_event) return add_marker(event, subject);
  add_link_end(event, subject);
}

void Interpreter::change_state(const Event& event, const Subject& subject) {
  const EventKind kind = event.layout.kind;
  const Time time = clock_.now();
  StateTrack* track = subject.track;
  if (kind == EventKind::push_state || kind == EventKind::set_state) {
    const FunctionRef function = function_of(*subject.value);
    const AttributesRef attributes =
        subject.needs_text && !track->is_foreign ? attributes_of(event) : AttributesRef::none;
    if (kind == EventKind::set_state) return track->set(sink_, time, function, attributes);
    return track->push(sink_, time, function, attributes);
  }
  if (kind == EventKind::reset_state) {
    if (track != nullptr) track->reset(sink_, time);
  } else if (track == nullptr || !track->pop(sink_, time)) {
    skip_line("unmatched_pop", "pops an empty stack");
  }
}

void Interpreter::change_variable(const Event& event, Container& container, const Type& type) {
  const auto value = parse_finite(event[Field::value]);
  if (!value) return skip_line("bad_value", "gives a variable the value", event[Field::value]);
  const CounterRef counter = variables_.counter(container, type);
  const Time time = clock_.now();
  if (event.layout.kind == EventKind::set_variable) return sink_.set_counter(counter, time, *value);
  sink_.add_to_counter(counter, time, event.layout.kind == EventKind::add_variable ? *value : -*value);
}

void Interpreter::add_marker(const Event& event, const Subject& subject) {
  const TextRef label = label_of(*subject.type, *subject.value);
  const Time time = clock_.now();
  sink_.marker(
      subject.container->index == 0 ? ArrowEnd{time} : tree_.place(*subject.container, time), label,
      subject.needs_text && sink_.takes(TrackRef::none) ? attributes_of(event) : AttributesRef::none);
}

void Interpreter::add_link_end(const Event& event, const Subject& subject) {
  const Type& type = *subject.type;
  Value& value = *subject.value;
  const Time time = clock_.now();
  // Wiring joins hosts, routers and cables, which are no processes.
  const bool wiring = is_wiring(value, time);
  if (!wiring) tree_.fix_ranks();
  const ArrowEnd end = wiring ? ArrowEnd{time} : tree_.place(*subject.end, time);
  const std::string_view key_text = event[Field::key];
  const LinkKey key = link_key(key_text, std::uint64_t{subject.container->index} << 32 | type.index);
  LinkInfo info{.kind = wiring ? ArrowKind::wiring : ArrowKind::message,
                .bytes = bytes_in(event[Field::size]),
                .place = line_.end()};
  if (event.layout.kind == EventKind::end_link) {
    subject.track->settle(sink_, time);
    return sink_.link_end(key, end, info);
  }
  const std::string_view tag = event[Field::tag];
  info.tag = tag.empty() ? tag_of_link(type, value, key_text) : parse_integer(tag).value_or(kNoTag);
  info.label = label_of(type, value);
  subject.track->settle(sink_);
  sink_.link_start(key, end, info);
}

void Interpreter::finish() {
  if (!has_events_)
    sink_.warn("no_events",
               fmt::format("{} ends before its first event; it may be cut short", input_.path()));
  if (const std::uint64_t open = tree_.finish(clock_.now()); open > 0) {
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

AttributesRef Interpreter::attributes_of(const Event& event) {
  bool has_members = false;
  for (const Layout::Extra& extra : event.layout.extras) {
    const std::string_view text = line_[extra.position];
    if (!is_attribute(text)) continue;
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
