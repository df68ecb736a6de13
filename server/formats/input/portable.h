#pragma once

#include <memory>

#include "server/base/pack.h"
#include "server/model/reader.h"

/// Recognising a trace looks at each of its files. If every rank did that, a thousand ranks would open a
/// million. So the reader of a format with a file for each process is packed by the front rank, and unpacked
/// by the others.
namespace rankscope {

/// Define one at namespace scope for each such reader, which needs `fields()` and a default constructor.
class PortableReader {
 public:
  template <class Own>
  static PortableReader of() {
    return {Own().format(),
            [](const Reader& reader) {
              const auto* own = dynamic_cast<const Own*>(&reader);
              return own != nullptr ? pack(*own) : "";
            },
            [](std::string_view bytes) {
              auto reader = std::make_unique<Own>();
              packing::get(bytes, *reader);
              return std::unique_ptr<Reader>(std::move(reader));
            }};
  }

  /// Empty unless its format has one.
  static std::string packed(const Reader& reader);
  static std::unique_ptr<Reader> unpacked(std::string_view bytes);

 private:
  using Pack = std::string (*)(const Reader&);
  using Unpack = std::unique_ptr<Reader> (*)(std::string_view);

  PortableReader(const std::string& format, Pack to_bytes, Unpack from_bytes);
};

}  // namespace rankscope
