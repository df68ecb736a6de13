#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/json_writer.h"
#include "server/model/sink.h"

namespace rankscope::mpe {

/// Names and decodes the values packed into an event of CLOG2 or a drawable of SLOG-2.
/// Bytes that are too few, too many or of an unknown type are no error: what fits is decoded.
class InfoFormat {
 public:
  InfoFormat() = default;
  /// From a format such as "step=%d residual=%E".
  explicit InfoFormat(std::string_view format);

  /// `text` is what precedes the value, and `type` its letter.
  void add(std::string_view text, char type);

  /// Stores the values as an object, written with `json`; none if no value fits, or the sink does not take
  /// the `owner`, which for a marker is none.
  AttributesRef attributes(std::string_view bytes, TrackRef owner, JsonWriter& json, TraceSink& sink) const;
  /// An arrow's size and tag: the integers whose names hold those words.
  LinkInfo link_info(std::string_view bytes) const;

 private:
  struct Field {
    std::string name;
    char type;
    bool is_size;
    bool is_tag;
  };

  std::vector<Field> fields_;
};

}  // namespace rankscope::mpe
