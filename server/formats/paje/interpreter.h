#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/json_writer.h"
#include "server/formats/input/input_stream.h"
#include "server/formats/paje/clock.h"
#include "server/formats/paje/containers.h"
#include "server/formats/paje/layout.h"
#include "server/formats/paje/notes.h"
#include "server/formats/paje/variables.h"
#include "server/model/reader.h"

namespace rankscope::paje {

/// Plays the lines of one Paje file to a sink. A line that cannot be used is skipped with a warning.
class Interpreter {
 public:
  Interpreter(InputStream& input, std::size_t file, const ReadOptions& options, TraceSink& sink);
  void run();

 private:
  /// What the identifiers of a line stand for.
  struct Subject {
    const Layout* layout = nullptr;
    Type* type = nullptr;
    Container* container = nullptr;
    Value* value = nullptr;       ///< Null for a line that names none.
    Container* end = nullptr;     ///< Of a link.
    StateTrack* track = nullptr;  ///< That a state or the end of a link is on.
    std::uint64_t era = 0;        ///< It holds for its shape while this is `era_`.
    std::int8_t deepens = 0;      ///< 1 for a push, -1 for a pop, 0 for the end of a link.
    bool is_foreign = false;      ///< Such a line is for another share, and only `deepens` matters here.
    bool needs_text = true;       ///< For attributes, or the key of a link.
  };

  /// `notes` are the bytes of those of the next lines.
  void read_lines(std::string_view notes);
  /// For a line that has no known subject.
  void read_noted_line(LineNote note);
  void read_line();
  /// Notes the subject of the current line's shape, if its layout allows that.
  void remember(Subject subject);
  void define_type(const Event& event);
  void define_value(const Event& event);
  /// Looks up the identifiers, and plays the event if all are known.
  void resolve(const Event& event);
  void play(const Event& event, const Subject& subject);
  void change_state(const Event& event, const Subject& subject);
  void change_variable(const Event& event, Container& container, const Type& type);
  void add_marker(const Event& event, const Subject& subject);
  void add_link_end(const Event& event, const Subject& subject);
  void finish();

  /// These warn, and give null, if there is none.
  Type* known_type(std::string_view identifier);
  Container* known_container(std::string_view identifier);

  FunctionRef function_of(Value& value);
  TextRef label_of(const Type& type, Value& value);
  AttributesRef attributes_of(const Event& event);
  void skip_line(WarningKind kind, std::string_view fault, std::string_view culprit = {});

  InputStream& input_;
  TraceSink& sink_;
  LineReader line_;
  Layouts layouts_;
  NameSpace<Type> types_;
  ContainerTree tree_;
  Variables variables_;
  Clock clock_;
  Time noted_time_ = 0;
  std::vector<Subject> subjects_;  ///< By shape.
  std::uint32_t shape_ = 0;        ///< Of the line in `read_line`, or 0.
  /// A new one begins whenever an identifier may have got another meaning, or a container has ended.
  std::uint64_t era_ = 1;
  bool unit_given_;
  bool has_events_ = false;
  JsonWriter json_;
};

}  // namespace rankscope::paje
