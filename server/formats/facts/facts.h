#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/sink.h"

/// What rankscope knows of a thing beyond the fields of OTF2 and Chrome JSON. An export carries it as a JSON
/// object beside the thing's definition, which other tools pass over and our readers take back.
/// To carry a further member of one of the sink's `Info` types, add a line to its list in facts.cpp.
namespace rankscope {

struct CarriedWarning {
  std::string kind;
  std::uint64_t count = 0;
  std::string message;
};

struct TraceFacts {
  std::optional<Interval> focus;
  std::vector<CarriedWarning> warnings;
  std::optional<bool> collectives_inferred;

  /// Only after the part's last call, or its collectives would be inferred a second time.
  void report(TraceSink& sink) const;
};

/// Where and in which call something happened. Processes and tracks have their numbers in the export.
struct EndFacts {
  std::optional<std::uint32_t> pid;
  std::optional<std::uint32_t> tid;
  std::optional<std::string> function;
  std::optional<Interval> call;
};

struct ArrowFacts {
  ArrowKind kind = ArrowKind::message;
  std::uint64_t bytes = 0;
  std::optional<std::int64_t> tag;
  std::optional<std::string> label;
  Interval time;  ///< From the send to the receive, which may be the earlier.
  Time posted = 0;
  EndFacts from;
  EndFacts to;
};

/// One member's share of a collective.
struct MemberFacts {
  CollectiveKind kind = CollectiveKind::other;
  std::uint64_t communicator = 0;
  std::string communicator_name;
  std::uint64_t sequence = 0;
  std::optional<std::uint32_t> root;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  EndFacts member;
};

/// A node of the calling-context tree. The empty stack has the id 0.
struct StackFacts {
  std::uint32_t id = 0;
  std::uint32_t parent = 0;
  std::string function;
};

/// A run of one track's samples.
struct SampleFacts {
  std::vector<Time> times;
  std::vector<std::uint32_t> stacks;  ///< One for each time.
};

/// For the sink's four `Info` types, and the types above that are no part of another.
template <class Thing>
std::string facts_of(const Thing& thing);

/// Sets the members that `facts_of` writes. False, with `thing` unchanged, if `json` is not of that kind.
template <class Thing>
bool read_facts(std::string_view json, Thing& thing);

}  // namespace rankscope
