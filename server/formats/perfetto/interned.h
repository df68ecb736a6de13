#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "common/json_writer.h"
#include "server/formats/perfetto/messages.h"
#include "server/model/sink.h"

namespace rankscope::perfetto {

/// The texts that a sequence writes once, and the annotations that use them. Decoding throws
/// wire::Malformed.
class Interned {
 public:
  struct Name {
    std::string text;
    FunctionRef function = FunctionRef::none;  ///< For its user to fill in.
  };

  void add(std::string_view interned_data);

  /// Null if it was never given.
  Name* event_name(std::uint64_t id);
  std::string_view category(const InternedText& text) const { return resolve(categories_, text); }

  /// A JSON object, which holds until `json` is used again. After a throw, `json` is unusable.
  std::string_view attributes(std::span<const std::string_view> annotations, JsonWriter& json) const;
  /// The annotation of that name as text, if it is a text or an integer; else empty.
  std::string value_of(std::span<const std::string_view> annotations, std::string_view name) const;

 private:
  using Table = std::unordered_map<std::uint64_t, std::string>;
  struct Annotation;

  static std::string_view resolve(const Table& table, const InternedText& text);
  Annotation decode(std::string_view bytes) const;
  void write_value(const Annotation& annotation, int depth, JsonWriter& json) const;

  std::unordered_map<std::uint64_t, Name> event_names_;
  Table categories_;
  Table annotation_names_;
  Table strings_;
};

}  // namespace rankscope::perfetto
