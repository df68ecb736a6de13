#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string_view>

namespace rankscope {

/// Writes JSON documents piece by piece, each on one line. Text may be any bytes; what is not UTF-8 is read
/// as Latin-1. Requires calls in an order that makes a document. Not thread-safe.
///
///     json.begin_object().key("rank").number(3).end_object().take()  // {"rank":3}
class JsonWriter {
 public:
  JsonWriter();
  JsonWriter(JsonWriter&&) noexcept;
  JsonWriter& operator=(JsonWriter&&) noexcept;
  ~JsonWriter();

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name) { return text(name); }

  JsonWriter& null();
  JsonWriter& boolean(bool value);
  JsonWriter& text(std::string_view value);
  JsonWriter& number(std::signed_integral auto value) { return signed_number(value); }
  JsonWriter& number(std::unsigned_integral auto value) { return unsigned_number(value); }
  /// The fewest digits that give the value back in its own precision; null unless it is finite.
  JsonWriter& number(float value);
  JsonWriter& number(double value);
  /// Requires one sound JSON value.
  JsonWriter& embed(std::string_view json);

  /// What was written since the last call: safe for a terminal, and valid until the next call of any kind.
  /// Once a document is whole and taken, the next may begin.
  std::string_view take();

 private:
  struct State;
  JsonWriter& signed_number(std::int64_t value);
  JsonWriter& unsigned_number(std::uint64_t value);

  std::unique_ptr<State> state_;
};

}  // namespace rankscope
