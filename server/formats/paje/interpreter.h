#pragma once

#include <cstdint>
#include <string>

#include "common/json_writer.h"
#include "server/formats/input/input_stream.h"
#include "server/formats/paje/containers.h"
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
  void read_line();
  bool read_time(std::string_view text);
  void define_type(const Event& event);
  void define_value(const Event& event);
  void play(const Event& event);
  void change_state(const Event& event, Container& container, Type& type);
  void change_variable(const Event& event, Container& container, const Type& type);
  void add_marker(const Event& event, Container& container, Type& type);
  void add_link_end(const Event& event, const Container& container, Type& type);
  void finish();

  /// These warn, and give null, if there is none.
  Type* known_type(std::string_view identifier);
  Container* known_container(std::string_view identifier);
  Container* live_container(std::string_view identifier);

  FunctionRef function_of(Value& value);
  TextRef label_of(const Type& type, Value& value);
  /// `track` is as for `TraceSink::takes`.
  AttributesRef attributes_of(const Event& event, TrackRef track);
  void skip_line(WarningKind kind, std::string_view fault, std::string_view culprit = {});

  InputStream& input_;
  TraceSink& sink_;
  LineReader line_;
  Layouts layouts_;
  NameSpace<Type> types_;
  ContainerTree tree_;
  Variables variables_;
  bool unit_given_;
  bool has_events_ = false;
  /// One unit of the file is `unit_factor_` times ten to the `unit_power_` nanoseconds.
  std::int64_t unit_factor_;
  int unit_power_ = 0;
  Time time_ = 0;  ///< Of the last line that had one.
  JsonWriter json_;
};

}  // namespace rankscope::paje
