#pragma once

#include "common/json_writer.h"
#include "server/formats/database/trace_database.h"

namespace rankscope::database {

/// Gathers the attributes of one slot after another.
class AttributeList {
 public:
  void add(std::string_view name, std::string_view text);
  void add(std::string_view name, std::int64_t number);
  void add_real(std::string_view name, double number);
  /// The columns from `first` on, under their own names, which must need no escapes. Each has the type that
  /// it has in the row; null and blobs are left out.
  void add_columns(const Columns& columns, const Row& row, int first);

  /// The object so far, without its closing brace. Empty if it has no member.
  std::string_view unfinished() const { return json_; }
  /// Starts again, with what `unfinished` gave.
  void resume(std::string_view unfinished) { json_ = unfinished; }
  /// Gives them to a TraceSink or DigestSink, and starts again.
  template <class Sink>
  AttributesRef take(Sink& sink) {
    if (json_.empty()) return AttributesRef::none;
    const AttributesRef attributes = sink.attributes(json_ += '}');
    json_.clear();
    return attributes;
  }

 private:
  void begin_member(std::string_view name);
  void append_text(std::string_view text);
  void append_number(std::int64_t number);

  std::string json_;
  JsonWriter escaper_;
};

}  // namespace rankscope::database
