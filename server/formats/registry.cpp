#include "server/formats/registry.h"

#include <unistd.h>

#include "common/error.h"
#include "server/formats/hpctoolkit/reader.h"
#include "server/formats/mpe/reader.h"
#include "server/formats/otf2/reader.h"

namespace rankscope {
namespace {

/// Returns null if the paths are not of its format; throws if they are, but cannot be read.
using Opener = std::unique_ptr<Reader> (*)(const std::vector<std::string>& paths, const ReadOptions& options);

const std::vector<Opener> kOpeners = {
    hpctoolkit::open,
    mpe::open,
    otf2::open,
};

}  // namespace

std::unique_ptr<Reader> open_reader(const std::vector<std::string>& paths, const ReadOptions& options) {
  if (paths.empty()) fail(ErrorCode::bad_request, "no trace was given; name a file or a folder");
  for (const std::string& path : paths) {
    if (access(path.c_str(), R_OK) != 0) fail_system("read", path);
  }
  for (const Opener opener : kOpeners) {
    if (auto reader = opener(paths, options)) return reader;
  }
  fail(ErrorCode::unsupported,
       "{} is in no format that rankscope reads; give it an HPCToolkit, OTF2, Chrome JSON, Paje or MPE trace",
       paths.front());
}

}  // namespace rankscope
