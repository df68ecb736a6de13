#pragma once

#include "common/json_writer.h"
#include "server/formats/database/trace_database.h"

namespace rankscope::database {

/// Gathers the attributes of one slot after another.
class AttributeList {
 public:
  /// What is added for a slot that the sink would not keep costs nothing.
  void set_wanted(bool is_wanted) { is_wanted_ = is_wanted; }
  void add(std::string_view name, std::string_view text);
  void add(std::string_view name, std::int64_t number);
  void add_real(std::string_view name, double number);
  /// With the type that it has in the row. Null and blobs are left out.
  void add(std::string_view name, const Row& row, int column);
  /// The columns from `first` on, under their own names.
  void add_columns(const Columns& columns, const Row& row, int first);
  /// Gives them to the sink, and starts again.
  AttributesRef take(TraceSink& sink);

 private:
  void begin_member(std::string_view name);
  void append_text(std::string_view text);

  bool is_wanted_ = true;
  std::string json_;
  JsonWriter escaper_;
};

}  // namespace rankscope::database
