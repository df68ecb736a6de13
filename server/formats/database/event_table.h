#pragma once

#include "server/formats/database/attribute_list.h"

/// Nearly all of a database lies in tables whose rows can be understood without the rows before them. Any
/// thread can therefore decode any of those.
namespace rankscope::database {

/// What a source says that a slot is. For a `call`, the rules decide.
enum class SlotKind : std::uint8_t { call, idle, lock, bookkeeping, kernel, copy, gpu_wait };

/// What one row says. Its texts hold until the next row.
struct RowEvent {
  enum class Use : std::uint8_t {
    slot,       ///< It launches nothing and is no collective.
    open_slot,  ///< The same, and it lasts until its track ends.
    gpu_work,   ///< All of a process must come before its first call.
    call,
    marker,
    thread_name,
  };

  Use use = Use::slot;
  SlotKind kind = SlotKind::call;
  std::optional<Time> begin;
  std::optional<Time> end;
  std::int64_t process = 0;            ///< As the reader numbers them.
  std::optional<std::int64_t> device;  ///< Absent on a thread.
  std::int64_t line = 0;               ///< The id of the thread or stream.
  std::int64_t correlation = 0;        ///< 0 is none.
  std::optional<std::string_view> name;
  std::string_view payload;  ///< For its reader, which may then add to the attributes.
  /// If they are stored already. Otherwise they are in the list that was given with the event.
  AttributesRef attributes = AttributesRef::none;
  FunctionRef* function = nullptr;  ///< If not null, where the events with this name can keep their function.
};

struct EventTable {
  std::string name;
  Columns columns;
  /// Is given an empty event and list. Returns false to leave the row out.
  std::function<bool(const Row&, RowEvent&, AttributeList&)> decode;
};

/// A table holds only during the call.
using TableVisitor = std::function<void(const EventTable&)>;
using EventVisitor = std::function<void(const RowEvent&)>;

}  // namespace rankscope::database
