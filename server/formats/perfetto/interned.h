#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/formats/perfetto/messages.h"
#include "server/formats/wire/attribute_text.h"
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
  std::string_view category(const InternedText& text) const;

  /// Makes `json` an object of the annotations, of which there must be one, and `names` their names.
  void write_attributes(std::span<const std::string_view> annotations, std::string& json,
                        std::vector<std::string_view>& names) const;
  /// The annotation of that name as text, if it is a text or an integer; else empty.
  std::string value_of(std::span<const std::string_view> annotations, std::string_view name) const;

 private:
  using Table = std::unordered_map<std::uint64_t, wire::RecurringText>;
  struct Text;
  struct Annotation;

  static Text look_up(const Table& table, std::uint64_t id);
  Annotation decode(std::string_view bytes) const;
  void write_value(const Annotation& annotation, int depth, std::string& json) const;

  std::unordered_map<std::uint64_t, Name> event_names_;
  Table categories_;
  Table annotation_names_;
  Table strings_;
};

}  // namespace rankscope::perfetto
