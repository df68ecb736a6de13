#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace rankscope::hpctoolkit {

inline constexpr std::size_t kDeepestXmlNesting = 100'000;

/// The attributes of one element. It holds only during the call that it is passed to.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}

  /// Empty if absent.
  std::string_view text(std::string_view name) const;

  /// The number that the value starts with.
  template <class Number>
  std::optional<Number> number(std::string_view name) const {
    const std::string_view digits = text(name);
    Number value{};
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) return {};
    return value;
  }

 private:
  const char** pairs_;
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;
  virtual void start(std::string_view element, const XmlAttributes& attributes) = 0;
  virtual void end() = 0;
  virtual void progress(double fraction) = 0;
};

/// Passes a file's elements to `handler`, which may throw. Bytes that are not UTF-8 are read as Latin-1.
/// Stops at the first fault and returns a sentence that names it, with file and offset. Entity declarations
/// and nesting beyond `kDeepestXmlNesting` are faults.
std::optional<std::string> stream_xml(const std::string& path, XmlHandler& handler);

}  // namespace rankscope::hpctoolkit
