#include "server/formats/registry.h"

#include <unistd.h>

#include <set>

#include "common/error.h"
#include "server/formats/chrome/reader.h"
#include "server/formats/foreign.h"
#include "server/formats/hpctoolkit/reader.h"
#include "server/formats/input/candidates.h"
#include "server/formats/mpe/reader.h"
#include "server/formats/otf2/reader.h"
#include "server/formats/paje/reader.h"

namespace rankscope {
namespace {

/// Returns null if the paths are not of its format; throws if they are, but cannot be read.
using Opener = std::unique_ptr<Reader> (*)(const std::vector<std::string>& paths, const ReadOptions& options);

/// The first wins in a folder of several formats. Chrome JSON is last, since it is what others export to.
const std::vector<Opener> kOpeners = {
    hpctoolkit::open, mpe::open, otf2::open, paje::open, chrome::open,
};

std::unique_ptr<Reader> try_openers(const std::vector<std::string>& paths, const ReadOptions& options) {
  for (const Opener opener : kOpeners) {
    if (auto reader = opener(paths, options)) return reader;
  }
  return nullptr;
}

/// Tracers write into a folder of their own below the one that they are given, as with `eztrace -o`.
std::unique_ptr<Reader> try_below(const std::string& folder, const ReadOptions& options) {
  std::vector<std::string> traces;
  for (const std::string& below : candidate_folders(folder)) {
    try {
      if (try_openers({below}, options)) traces.push_back(below);
    } catch (const Error&) {  // A trace that cannot be read is still one that the user may mean.
      traces.push_back(below);
    }
    if (traces.size() > 1) {
      fail(ErrorCode::bad_request, "{} holds several traces, such as {} and {}; name one", folder, traces[0],
           traces[1]);
    }
  }
  return traces.empty() ? nullptr : try_openers(traces, options);
}

/// Stray files among `paths` are passed over, but a trace of another format was surely meant to be read.
void require_one_format(const Reader& reader, const std::vector<std::string>& paths,
                        const ReadOptions& options) {
  const std::vector<std::string> files = reader.source_files();
  const std::set<std::string_view> sources(files.begin(), files.end());
  for (const std::string& path : paths) {
    const auto other = sources.contains(path) ? nullptr : try_openers({path}, options);
    if (other && other->format() != reader.format()) {
      fail(ErrorCode::bad_request,
           "{} is in the format {} and {} in {}, so they are not one trace; open them one at a time",
           files.front(), reader.format(), path, other->format());
    }
  }
}

}  // namespace

std::unique_ptr<Reader> open_reader(const std::vector<std::string>& paths, const ReadOptions& options) {
  if (paths.empty()) fail(ErrorCode::bad_request, "no trace was given; name a file or a folder");
  for (const std::string& path : paths) {
    if (access(path.c_str(), R_OK) != 0) fail_system("read", path);
  }
  auto reader = try_openers(paths, options);
  if (!reader && paths.size() == 1) reader = try_below(paths.front(), options);
  if (!reader) explain_refusal(paths);
  if (paths.size() > 1) require_one_format(*reader, paths, options);
  return reader;
}

}  // namespace rankscope
