#include "server/formats/input/portable.h"

#include <map>

namespace rankscope {
namespace {

struct Packer {
  std::string (*to_bytes)(const Reader&);
  std::unique_ptr<Reader> (*from_bytes)(std::string_view);
};

std::map<std::string, Packer>& packers() {
  static std::map<std::string, Packer> by_format;
  return by_format;
}

}  // namespace

PortableReader::PortableReader(const std::string& format, Pack to_bytes, Unpack from_bytes) {
  packers().emplace(format, Packer{to_bytes, from_bytes});
}

std::string PortableReader::packed(const Reader& reader) {
  const auto packer = packers().find(reader.format());
  const std::string own = packer != packers().end() ? packer->second.to_bytes(reader) : "";
  return own.empty() ? "" : pack(packer->first) + own;
}

std::unique_ptr<Reader> PortableReader::unpacked(std::string_view bytes) {
  std::string format;
  packing::get(bytes, format);
  return packers().at(format).from_bytes(bytes);
}

}  // namespace rankscope
