#pragma once

#include <cstdint>
#include <string>

#include "common/json_writer.h"
#include "server/formats/input/input_stream.h"
#include "server/formats/paje/clock.h"
#include "server/formats/paje/containers.h"
#include "server/formats/paje/known_lines.h"
#include "server/formats/paje/layout.h"
#include "server/formats/paje/variables.h"
#include "server/model/reader.h"

namespace rankscope::paje {

/// Plays the lines of one Paje file to a sink. A line that cannot be used is skipped with a warning.
class Interpreter {
 public:
  Interpreter(InputStream& input, std::size_t file, const ReadOptions& options, TraceSink& sink);
  void run();

 private:
  /// False, with nothing done, unless the line is like an earlier one and has a usable time.
  bool read_known_line();
  void read_line();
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
  KnownLines known_lines_;
  Clock clock_;
  bool unit_given_;
  bool has_events_ = false;
  JsonWriter json_;
};

}  // namespace rankscope::paje
