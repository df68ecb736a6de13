#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/paje/state_track.h"
#include "server/formats/paje/types.h"
#include "server/model/sink.h"

namespace rankscope::paje {

/// What a container is, going by the name of its type.
enum class ContainerKind : std::uint8_t { unknown, host, network_link, process, thread };

struct Container {
  StateTrack first_track;  ///< Links and events are placed on it.
  std::optional<Time> destroyed;
  ProcessRef process = ProcessRef::none;  ///< Of an owner, once it is needed.
  Container* owner = nullptr;             ///< Itself or an ancestor: the process that its tracks belong to.
  const Container* host = nullptr;

  std::string name;
  std::uint32_t index = 0;
  ContainerKind role = ContainerKind::unknown;
  std::optional<std::uint32_t> rank;
  std::vector<Container*> children;
  std::map<std::uint32_t, StateTrack> more_tracks;  ///< By the index of their type.

  /// Null if it has had no state of this type.
  StateTrack* find_track(const Type& type) {
    if (first_track.type == &type) return &first_track;
    const auto found = more_tracks.find(type.index);
    return found != more_tracks.end() ? &found->second : nullptr;
  }
};

/// A file's containers, and the hosts, processes and tracks that they become.
class ContainerTree {
 public:
  /// `file` keeps processes of different files apart.
  ContainerTree(TraceSink& sink, std::size_t file);

  void create(std::string_view alias, std::string_view name, const Type& type, Container& parent);
  /// With all that lie below it.
  void destroy(Container& container, Time time);
  Container* find(std::string_view identifier) { return containers_.find(identifier); }

  StateTrack& track(Container& container, const Type& type) {
    StateTrack* known = container.find_track(type);
    return known != nullptr ? *known : add_state_track(container, type);
  }
  /// Where a link's end or an event in `container` lies.
  ArrowEnd place(Container& container, Time time);
  /// None unless the container is, or lies in, a process or has a track.
  ProcessRef process_if_any(Container& container);

  /// SimGrid 3.19 to 3.21 call their first rank "rank-1". This makes it 0; call it before any message.
  void fix_ranks() {
    if (!first_rank_) find_first_rank();
  }

  /// Ends what is left at `time`. Returns how many pushed states were never popped.
  std::uint64_t finish(Time time);

 private:
  void find_first_rank();
  ProcessRef process_of(Container& container);
  void add_track(Container& container, StateTrack& track);
  StateTrack& add_state_track(Container& container, const Type& type);
  void name_tracks(const Container& container);

  TraceSink& sink_;
  std::size_t file_;
  bool smpi_ = false;
  std::optional<std::uint32_t> first_rank_;
  NameSpace<Container> containers_;
};

}  // namespace rankscope::paje
