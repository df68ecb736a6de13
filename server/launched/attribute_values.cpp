#include "server/launched/attribute_values.h"

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace rankscope {
namespace {

/// Copies one member of the outermost object, and stops the parser after it.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON calls them without virtual.
class MemberCopier : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, MemberCopier> {
 public:
  using Size = rapidjson::SizeType;

  explicit MemberCopier(std::string_view key) : key_(key) {}

  bool Key(const char* text, Size size, bool /*copy*/) {
    if (is_copying_) return writer_.Key(text, size);
    is_copying_ = depth_ == 1 && key_ == std::string_view(text, size);
    return true;
  }
  bool String(const char* text, Size size, bool /*copy*/) {
    if (!is_copying_ || depth_ > 1) return !is_copying_ || writer_.String(text, size);
    value_.emplace(text, size);
    return false;
  }
  bool Null() { return !is_copying_ || (depth_ > 1 && writer_.Null()); }
  bool Bool(bool value) { return !is_copying_ || (writer_.Bool(value) && goes_on()); }
  bool RawNumber(const char* text, Size size, bool /*copy*/) {
    return !is_copying_ || (writer_.RawValue(text, size, rapidjson::kNumberType) && goes_on());
  }
  bool StartObject() {
    ++depth_;
    return !is_copying_ || writer_.StartObject();
  }
  bool StartArray() {
    ++depth_;
    return !is_copying_ || writer_.StartArray();
  }
  bool EndObject(Size /*members*/) {
    --depth_;
    return !is_copying_ || (writer_.EndObject() && goes_on());
  }
  bool EndArray(Size /*elements*/) {
    --depth_;
    return !is_copying_ || (writer_.EndArray() && goes_on());
  }

  std::optional<std::string> take() { return std::move(value_); }

 private:
  bool goes_on() {
    if (depth_ == 1) value_.emplace(copy_.GetString(), copy_.GetSize());
    return depth_ > 1;
  }

  std::string_view key_;
  int depth_ = 0;
  bool is_copying_ = false;
  rapidjson::StringBuffer copy_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{copy_};
  std::optional<std::string> value_;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

std::optional<std::string> attribute_value(const std::string& json, std::string_view key) {
  // Most calls lack the key. It can only be spelt otherwise with an escape.
  if (json.find(key) == std::string::npos && json.find('\\') == std::string::npos) return std::nullopt;
  MemberCopier copier(key);
  rapidjson::StringStream stream(json.c_str());
  rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag>(stream,
                                                                                                    copier);
  return copier.take();
}

}  // namespace rankscope
