#include "server/formats/facts/facts.h"

#include <algorithm>
#include <array>
#include <concepts>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/json_writer.h"
#include "server/model/roles.h"

namespace rankscope {
namespace {

/// `Thing` when reading, and `const Thing` when writing.
template <class T, class Thing>
concept Maybe = std::same_as<std::remove_const_t<T>, Thing>;

// Each list calls `fact(key, member)`. Only an optional member may be absent from a file, so a fact that is
// added later must be one.

void list_facts(Maybe<ProcessInfo> auto& process, auto fact) {
  fact("rank", process.rank);
  fact("key", process.key);
  fact("name", process.name);
  fact("host", process.host);
}

void list_facts(Maybe<TrackInfo> auto& track, auto fact) {
  fact("name", track.name);
  fact("kind", track.kind);
  fact("lane", track.lane);
  fact("device", track.device);
  fact("recording", track.recording);
  fact("thread", track.thread);
  fact("pid", track.pid);
  fact("tid", track.tid);
  fact("life", track.life);
}

void list_facts(Maybe<Meaning> auto& meaning, auto fact) {
  fact("category", meaning.category);
  fact("role", meaning.role);
  fact("gpu_role", meaning.gpu_role);
  fact("collective", meaning.collective);
}

void list_facts(Maybe<FunctionInfo> auto& function, auto fact) {
  fact("meaning", function.hints.settled);
  fact("color", function.color);
  fact("file", function.source_file);
  fact("line", function.source_line);
}

void list_facts(Maybe<CounterInfo> auto& counter, auto fact) {
  fact("name", counter.name);
  fact("unit", counter.unit);
  fact("scope", counter.scope);
  fact("category", counter.category);
  fact("accumulated", counter.accumulated);
  fact("color", counter.color);
  fact("end_ns", counter.end);
}

void list_facts(Maybe<Interval> auto& time, auto fact) {
  fact("begin_ns", time.begin);
  fact("end_ns", time.end);
}

void list_facts(Maybe<CarriedWarning> auto& warning, auto fact) {
  fact("kind", warning.kind);
  fact("count", warning.count);
  fact("message", warning.message);
}

void list_facts(Maybe<TraceFacts> auto& trace, auto fact) {
  fact("focus", trace.focus);
  fact("warnings", trace.warnings);
  fact("collectives_inferred", trace.collectives_inferred);
}

void list_facts(Maybe<EndFacts> auto& end, auto fact) {
  fact("pid", end.pid);
  fact("tid", end.tid);
  fact("function", end.function);
  fact("call", end.call);
}

void list_facts(Maybe<ArrowFacts> auto& arrow, auto fact) {
  fact("kind", arrow.kind);
  fact("bytes", arrow.bytes);
  fact("tag", arrow.tag);
  fact("label", arrow.label);
  fact("time", arrow.time);
  fact("posted_ns", arrow.posted);
  fact("from", arrow.from);
  fact("to", arrow.to);
}

void list_facts(Maybe<MemberFacts> auto& share, auto fact) {
  fact("operation", share.kind);
  fact("communicator", share.communicator);
  fact("communicator_name", share.communicator_name);
  fact("sequence", share.sequence);
  fact("root", share.root);
  fact("bytes_sent", share.bytes_sent);
  fact("bytes_received", share.bytes_received);
  fact("member", share.member);
}

void list_facts(Maybe<StackFacts> auto& stack, auto fact) {
  fact("id", stack.id);
  fact("parent", stack.parent);
  fact("function", stack.function);
}

void list_facts(Maybe<SampleFacts> auto& samples, auto fact) {
  fact("times_ns", samples.times);
  fact("stacks", samples.stacks);
}

// Enums are written by name. These give the names in the order of the values.

auto names_of(TrackKind /*any*/) {
  return std::to_array<std::string_view>({"main", "thread", "gpu", "other"});
}
auto names_of(ArrowKind /*any*/) {
  return std::to_array<std::string_view>({"message", "flow", "wiring", "launch", "unreceived_send"});
}
template <std::size_t kCount, class Enum>
auto first_names(std::string_view (*name_of_one)(Enum)) {
  std::array<std::string_view, kCount> names;
  for (std::size_t i = 0; i < kCount; ++i) names[i] = name_of_one(static_cast<Enum>(i));
  return names;
}
auto names_of(Category /*any*/) { return first_names<kCategoryCount>(category_name); }
auto names_of(Role /*any*/) { return first_names<kRoleCount>(role_name); }
auto names_of(CollectiveKind /*any*/) {
  return first_names<static_cast<int>(CollectiveKind::other) + 1>(name_of);
}

/// What the types of the values cannot rule out.
bool is_plausible(const auto& /*thing*/) { return true; }
bool is_plausible(const Interval& time) { return is_valid_time(time.begin) && is_valid_time(time.end); }
bool is_plausible(const CounterInfo& counter) { return is_valid_time(counter.end.value_or(0)); }
bool is_plausible(const ArrowFacts& arrow) { return is_valid_time(arrow.posted); }
bool is_plausible(const SampleFacts& samples) { return samples.times.size() == samples.stacks.size(); }
bool is_plausible(const MemberFacts& share) { return share.member.call.has_value(); }

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
void write_value(const T& value, JsonWriter& json) {
  if constexpr (std::same_as<T, bool>) {
    json.boolean(value);
  } else if constexpr (std::integral<T>) {
    json.number(value);
  } else if constexpr (std::same_as<T, std::string>) {
    json.text(value);
  } else if constexpr (std::is_enum_v<T>) {
    json.text(names_of(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (Optional<T>) {
    write_value(value.value(), json);
  } else if constexpr (List<T>) {
    json.begin_array();
    for (const auto& element : value) write_value(element, json);
    json.end_array();
  } else {
    json.begin_object();
    list_facts(value, [&]<class Member>(std::string_view key, const Member& member) {
      if constexpr (Optional<Member>) {
        if (!member) return;
      }
      write_value(member, json.key(key));
    });
    json.end_object();
  }
}

template <std::integral T>
bool read_integer(const nlohmann::json& json, T& value) {
  if (!json.is_number_integer()) return false;
  value = json.get<T>();
  return json.is_number_unsigned() ? std::in_range<T>(json.get<std::uint64_t>())
                                   : std::in_range<T>(json.get<std::int64_t>());
}

template <class T>
bool read_value(const nlohmann::json& json, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = json == true;
    return json.is_boolean();
  } else if constexpr (std::integral<T>) {
    return read_integer(json, value);
  } else if constexpr (std::same_as<T, std::string>) {
    if (json.is_string()) json.get_to(value);
    return json.is_string();
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto name = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    if (name != names.end()) value = static_cast<T>(name - names.begin());
    return name != names.end();
  } else if constexpr (Optional<T>) {
    value.reset();
    return json.is_null() || read_value(json, value.emplace());
  } else if constexpr (List<T>) {
    value.clear();
    return json.is_array() && std::all_of(json.begin(), json.end(), [&](const nlohmann::json& element) {
             return read_value(element, value.emplace_back());
           });
  } else {
    static const nlohmann::json kNull;
    bool is_whole = json.is_object();
    list_facts(value, [&](const char* key, auto& member) {
      const auto found = json.find(key);
      is_whole = is_whole && read_value(found == json.end() ? kNull : *found, member);
    });
    return is_whole && is_plausible(std::as_const(value));
  }
}

}  // namespace

void TraceFacts::report(TraceSink& sink) const {
  if (focus && focus->length() >= 0) sink.focus(*focus);
  if (collectives_inferred.value_or(false)) sink.infer_collectives();
  for (const CarriedWarning& warning : warnings)
    sink.warn(WarningKind::stored(warning.kind), warning.message, warning.count);
}

template <class Thing>
std::string facts_of(const Thing& thing) {
  thread_local JsonWriter json;
  write_value(thing, json);
  return std::string(json.take());
}

template <class Thing>
bool read_facts(std::string_view json, Thing& thing) {
  if (json.empty()) return false;
  Thing read = thing;
  if (!read_value(nlohmann::json::parse(json, nullptr, false), read)) return false;
  thing = std::move(read);
  return true;
}

template std::string facts_of(const ProcessInfo&);
template bool read_facts(std::string_view, ProcessInfo&);
template std::string facts_of(const TrackInfo&);
template bool read_facts(std::string_view, TrackInfo&);
template std::string facts_of(const FunctionInfo&);
template bool read_facts(std::string_view, FunctionInfo&);
template std::string facts_of(const CounterInfo&);
template bool read_facts(std::string_view, CounterInfo&);
template std::string facts_of(const TraceFacts&);
template bool read_facts(std::string_view, TraceFacts&);
template std::string facts_of(const ArrowFacts&);
template bool read_facts(std::string_view, ArrowFacts&);
template std::string facts_of(const MemberFacts&);
template bool read_facts(std::string_view, MemberFacts&);
template std::string facts_of(const StackFacts&);
template bool read_facts(std::string_view, StackFacts&);
template std::string facts_of(const SampleFacts&);
template bool read_facts(std::string_view, SampleFacts&);

}  // namespace rankscope
