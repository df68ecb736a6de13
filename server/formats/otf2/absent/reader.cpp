// Stands in for the reader in a build without libotf2.
#include "server/formats/otf2/reader.h"

#include "common/error.h"
#include "server/formats/otf2/anchor.h"

namespace rankscope::otf2 {

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  const auto anchor = find_anchor(paths);
  if (!anchor) return nullptr;
  fail(ErrorCode::unsupported,
       "{} is an OTF2 trace, but this rankscope was built without libotf2; install "
       "libopen-trace-format2-dev or load a Score-P module, and build again",
       anchor->path);
}

}  // namespace rankscope::otf2
