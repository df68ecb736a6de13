#include "server/formats/hpctoolkit/xml_stream.h"

#include <expat.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>

#include "common/error.h"
#include "common/text.h"
#include "server/base/mapped_file.h"

namespace rankscope::hpctoolkit {
namespace {

/// Feeds expat, and keeps exceptions from crossing its C frames.
class XmlStream {
 public:
  explicit XmlStream(XmlHandler& handler) : handler_(handler) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_start, on_end);
    XML_SetEntityDeclHandler(parser_.get(), on_entity);
  }

  /// False at a fault.
  bool feed(std::string_view text, bool last) {
    const XML_Status status = XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), last);
    if (thrown_) std::rethrow_exception(thrown_);
    return status == XML_STATUS_OK;
  }

  std::string fault_in(const std::string& path) const {
    return fmt::format("{} is cut short or damaged at byte {}: {}", path,
                       std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()), 0),
                       problem_.empty() ? XML_ErrorString(XML_GetErrorCode(parser_.get())) : problem_);
  }

 private:
  template <class Action>
  static void guarded(void* data, Action action) {
    auto& self = *static_cast<XmlStream*>(data);
    if (self.stopped()) return;
    try {
      action(self);
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
    if (self.stopped()) XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  static void on_start(void* data, const char* element, const char** attributes) {
    guarded(data, [&](XmlStream& self) {
      if (++self.depth_ > kDeepestXmlNesting) {
        self.problem_ = fmt::format("elements nest more than {} deep", kDeepestXmlNesting);
      } else {
        self.handler_.start(element, XmlAttributes(attributes));
      }
    });
  }

  static void on_end(void* data, const char*) {
    guarded(data, [](XmlStream& self) {
      --self.depth_;
      self.handler_.end();
    });
  }

  /// Parameter entities are harmless, since expat does not expand them unless asked to.
  static void on_entity(void* data, const char*, int is_parameter, const char*, int, const char*, const char*,
                        const char*, const char*) {
    if (is_parameter) return;
    guarded(data, [](XmlStream& self) { self.problem_ = "it declares an entity, which hpcprof never does"; });
  }

  bool stopped() const { return thrown_ || !problem_.empty(); }

  XmlHandler& handler_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree};
  std::size_t depth_ = 0;
  std::string problem_;
  std::exception_ptr thrown_;
};

/// The next piece of `rest`. It does not end within a UTF-8 character.
std::string_view next_piece(std::string_view rest) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  constexpr std::size_t kMostContinuationBytes = 3;
  std::size_t length = std::min(rest.size(), kPieceBytes);
  const std::size_t limit = std::min(rest.size(), length + kMostContinuationBytes);
  while (length < limit && (rest[length] & 0xc0) == 0x80) ++length;
  return rest.substr(0, length);
}

}  // namespace

std::string_view XmlAttributes::text(std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (name == pair[0]) return pair[1];
  }
  return {};
}

std::optional<std::string> stream_xml(const std::string& path, XmlHandler& handler) {
  const MappedFile file(path);
  XmlStream stream(handler);
  std::string_view rest = file.bytes();
  do {
    const std::string_view piece = next_piece(rest);
    rest.remove_prefix(piece.size());
    if (!stream.feed(to_utf8(piece), rest.empty())) return stream.fault_in(path);
    handler.progress(1 - static_cast<double>(rest.size()) / static_cast<double>(file.bytes().size()));
  } while (!rest.empty());
  return std::nullopt;
}

}  // namespace rankscope::hpctoolkit
