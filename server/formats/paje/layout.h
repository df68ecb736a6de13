#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/input/name_table.h"
#include "server/formats/paje/lines.h"

namespace rankscope::paje {

/// Ranges of these are compared, so their order matters.
enum class EventKind : std::uint8_t {
  unsupported,
  define_type,
  define_value,
  // The rest have a time.
  create_container,
  destroy_container,
  set_state,
  push_state,
  pop_state,
  reset_state,
  new_event,
  set_variable,
  add_variable,
  sub_variable,
  start_link,
  end_link,
};

/// `end` is the container at this end of a link.
enum class Field : std::uint8_t { time, name, alias, type, container, value, color, end, key, size, tag };
inline constexpr std::size_t kFieldCount = 11;

/// What one `%EventDef` declares. Positions count tokens, the line's id being 0.
struct Layout {
  static constexpr std::size_t kAbsent = SIZE_MAX;

  /// A field that Paje does not define.
  struct Extra {
    std::size_t position;
    std::string name;
  };

  std::string event_name;
  EventKind kind = EventKind::unsupported;
  std::array<std::size_t, kFieldCount> positions{};
  /// A line with no more tokens than this lacks a required field. `kAbsent` if the layout does.
  std::size_t last_required = kAbsent;
  std::vector<Extra> extras;

  std::size_t operator[](Field field) const { return positions[static_cast<std::size_t>(field)]; }
};

/// A line, seen through its layout.
struct Event {
  const Layout& layout;
  const LineReader& line;

  /// Empty if absent.
  std::string_view operator[](Field field) const { return line[layout[field]]; }
};

/// The layouts that a file's "%" lines have declared so far.
class Layouts {
 public:
  /// False if the line makes no sense here.
  bool declare(const LineReader& line);
  /// Null if unknown.
  const Layout* find(std::string_view id) { return by_id_.find(id); }

 private:
  void open(std::string_view event_name, std::string_view id);
  void add_field(std::string_view name);

  NameTable<Layout> by_id_;
  Layout* open_ = nullptr;
  std::uint32_t required_ = 0;  ///< A bit for each field that the open layout still needs.
  std::size_t field_count_ = 0;
};

/// Whether `line` opens a layout.
bool is_event_def(const LineReader& line);

}  // namespace rankscope::paje
