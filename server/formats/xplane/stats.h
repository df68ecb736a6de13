#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/formats/input/id_map.h"
#include "server/formats/wire/attribute_text.h"

/// Stats are the named values of planes, events and kinds of events.
namespace rankscope::xplane {

struct StatKind {
  /// The stats that mean more to us than an attribute.
  enum class Use : std::uint8_t {
    none,
    correlation,
    producer_type,
    producer,
    consumer_type,
    consumer,
    kernel,
    copy,
    step,
    allocator,
    allocated,
    category,
  };

  explicit StatKind(std::string_view its_name);

  wire::RecurringText name;
  Use use = Use::none;
};

using StatKinds = IdMap<StatKind>;

struct Stat {
  enum class Type : std::uint8_t { none, real, natural, integer, text };

  const StatKind* kind = nullptr;  ///< Null if the plane does not define it.
  Type type = Type::none;          ///< None for bytes.
  std::uint64_t number = 0;
  std::string_view text;
  std::string_view quoted;  ///< The same, if it recurs.

  bool is_integer() const { return type == Type::natural || type == Type::integer; }
};

/// The result points into both arguments. Throws wire::Malformed.
Stat decode_stat(std::string_view bytes, const StatKinds& kinds);

/// What the stats of an event say of it.
struct EventFacts {
  std::optional<std::uint64_t> correlation;
  std::optional<std::uint64_t> producer;
  std::optional<std::uint64_t> consumer;
  std::uint64_t producer_type = 0;
  std::uint64_t consumer_type = 0;
  std::optional<std::uint64_t> allocated;
  std::string_view allocator;
  std::string_view category;  ///< Of an XLA operation.
  bool is_kernel = false;     ///< Or the launch of one.
  bool is_copy = false;
  bool is_step = false;

  void add(const Stat& stat);
};

/// Makes `json` an object of the stats that users see, after `long_name` if there is one; or empty.
void write_attributes(std::span<const Stat> stats, std::string_view long_name, std::string& json);

}  // namespace rankscope::xplane
