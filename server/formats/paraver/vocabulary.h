#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/formats/paraver/labels.h"
#include "server/model/sink.h"

/// What Extrae means by its numbers. The format itself does not even say which events begin and end calls.
namespace rankscope::paraver {

/// An event's type and value.
struct Event {
  std::uint64_t type = 0;
  std::uint64_t value = 0;

  auto operator<=>(const Event&) const = default;
};

enum class Use : std::uint8_t {
  call,    ///< A value opens a call, and 0 closes the innermost of its type.
  detail,  ///< Of the call that opens at the same time: a caller, or a line in the source.
  bytes_sent,
  bytes_received,
  root,
  communicator,
  increment,  ///< A counter's rise since its previous value.
  total,
  sample,
  pid,
  marker,
};
Use use_of(std::uint64_t type);

inline constexpr std::uint64_t kApplication = 40000001;
inline constexpr std::uint64_t kMpiCollective = 50000002;
inline constexpr Event kBurstMode{40000018, 2};
constexpr bool is_mpi(std::uint64_t type) { return type >= 50000001 && type <= 50000005; }

inline constexpr std::uint64_t kIdleState = 0;
inline constexpr std::uint64_t kNotCreatedState = 2;
inline constexpr std::uint64_t kTracingDisabledState = 14;

/// Whether the labels are those of a trace that has states but no calls, as a simulator writes.
bool has_only_states(const Labels& labels);

/// Gives the sink the names that one part uses, each once.
class Vocabulary {
 public:
  Vocabulary(const Labels& labels, TraceSink& sink) : labels_(labels), sink_(sink) {}

  FunctionRef state(std::uint64_t number);
  /// Requires a type whose use is `call`.
  FunctionRef call(Event event);
  TextRef marker(std::uint64_t type);
  TextRef communicator(std::uint64_t id);
  /// {"value": ...}, with the value's label if it has one.
  AttributesRef value_of(Event event);
  /// A member for each, named by its type.
  AttributesRef details(const std::vector<Event>& events);
  /// Without the explanation that follows it in its label.
  std::string counter_name(std::uint64_t type) const;

 private:
  AttributesRef attributes(const std::vector<Event>& events, bool is_marker);

  const Labels& labels_;
  TraceSink& sink_;
  std::unordered_map<std::uint64_t, FunctionRef> states_;
  std::map<Event, FunctionRef> calls_;
  std::unordered_map<std::uint64_t, TextRef> markers_;
  std::unordered_map<std::uint64_t, TextRef> communicators_;
  std::unordered_map<std::string, AttributesRef> recent_attributes_;  ///< By the bytes of their events.
  std::string key_;
};

}  // namespace rankscope::paraver
