#include "server/formats/wire/attribute_text.h"

#include "common/json_writer.h"

namespace rankscope::wire {
namespace {

JsonWriter& value_writer() {
  thread_local JsonWriter writer;
  return writer;
}

}  // namespace

RecurringText::RecurringText(std::string_view its_text) : text(its_text) { append_quoted(quoted, text); }

void append_quoted(std::string& json, std::string_view text) { json += value_writer().text(text).take(); }

void append_real(std::string& json, double number) { json += value_writer().number(number).take(); }

}  // namespace rankscope::wire
