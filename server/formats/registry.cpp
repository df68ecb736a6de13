#include "server/formats/registry.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "common/error.h"
#include "server/formats/chrome/reader.h"
#include "server/formats/combined.h"
#include "server/formats/foreign.h"
#include "server/formats/hpctoolkit/reader.h"
#include "server/formats/input/candidates.h"
#include "server/formats/mpe/reader.h"
#include "server/formats/nsight/reader.h"
#include "server/formats/otf2/reader.h"
#include "server/formats/paje/reader.h"
#include "server/formats/paraver/reader.h"
#include "server/formats/perfetto/reader.h"
#include "server/formats/rocprof/reader.h"
#include "server/formats/xplane/reader.h"

namespace rankscope {
namespace {

/// Returns null if the paths are not of its format; throws if they are, but cannot be read.
using Opener = std::unique_ptr<Reader> (*)(const std::vector<std::string>& paths, const ReadOptions& options);

/// The first wins in a folder of several formats. Chrome JSON is late, since it is what others export to.
/// After it come those that need another program, or that lie further down.
const std::vector<Opener> kOpeners = {
    hpctoolkit::open, mpe::open,      otf2::open,    paje::open,   nsight::open,         rocprof::open,
    xplane::open,     perfetto::open, paraver::open, chrome::open, nsight::open_reports, rocprof::open_below,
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

std::unique_ptr<Reader> try_one_format(const std::vector<std::string>& paths, const ReadOptions& options) {
  auto reader = try_openers(paths, options);
  return !reader && paths.size() == 1 ? try_below(paths.front(), options) : std::move(reader);
}

/// Paths by the format that each has on its own.
struct SortedPaths {
  std::map<std::string, std::vector<std::string>> formats;
  std::vector<std::string> strays;
};

/// The files of `joint`, if there is one, need not be opened again.
SortedPaths sort_by_format(const std::vector<std::string>& paths, const Reader* joint,
                           const ReadOptions& options) {
  const std::vector<std::string> files =
      joint != nullptr ? joint->source_files() : std::vector<std::string>();
  const std::set<std::string_view> known(files.begin(), files.end());
  SortedPaths sorted;
  for (const std::string& path : paths) {
    const auto alone = known.contains(path) ? nullptr : try_one_format({path}, options);
    const Reader* reader = known.contains(path) ? joint : alone.get();
    (reader != nullptr ? sorted.formats[reader->format()] : sorted.strays).push_back(path);
  }
  return sorted;
}

/// Every path that the user names was meant to be read, in whatever format. A folder stands for one trace, as
/// it does when it is named alone.
std::unique_ptr<Reader> try_list(const std::vector<std::string>& paths, const ReadOptions& options) {
  std::unique_ptr<Reader> joint;
  std::exception_ptr refusal;  // A format may refuse company that is a source of its own.
  try {
    joint = try_openers(paths, options);
  } catch (const Error&) {
    refusal = std::current_exception();
  }
  SortedPaths sorted = sort_by_format(paths, joint.get(), options);
  if (sorted.formats.size() <= 1 && refusal) std::rethrow_exception(refusal);
  if (sorted.formats.empty() ||
      (sorted.formats.size() == 1 && joint && sorted.formats.contains(joint->format())))
    return joint;
  std::vector<NamedSource> sources;
  for (auto& [format, own] : sorted.formats) {
    auto reader = try_one_format(own, options);
    if (!reader || reader->format() != format) {
      fail(ErrorCode::bad_request,
           "{} and {} each hold a trace in the format {}; name one, or the files of one run", own.front(),
           own.back(), format);
    }
    sources.push_back({std::move(own), std::move(reader)});
  }
  return std::make_unique<CombinedReader>(std::move(sources), std::move(sorted.strays));
}

/// How many levels below one of `paths` the deepest of `folders` lies.
int depth_below(const std::vector<std::string>& paths, const std::set<std::string>& folders) {
  std::ptrdiff_t depth = 0;
  for (const std::string& path : paths) {
    for (const std::string& folder : folders) {
      if (folder.starts_with(path + '/'))
        depth = std::max(depth, std::count(folder.begin() + std::ssize(path), folder.end(), '/'));
    }
  }
  return static_cast<int>(depth);
}

/// Empty unless the file by itself opens as a trace.
std::string format_of_file(const std::string& path) {
  try {
    const auto reader = try_openers({path}, {});
    return reader ? reader->format() : "";
  } catch (const Error&) {
    return "";
  }
}

/// The files of `whole`, which `reader` is or is a source of, are not omitted.
std::vector<Omission> omissions_of(const std::vector<std::string>& paths, const Reader& reader,
                                   const Reader& whole) {
  std::set<std::string> known;
  if (&whole != &reader) std::ranges::copy(whole.source_files(), std::inserter(known, known.end()));
  std::set<std::string> folders;
  for (std::string& file : reader.source_files()) {
    folders.insert(std::filesystem::path(file).parent_path());
    known.insert(std::move(file));
  }
  for (std::string& file : reader.skipped_files()) known.insert(std::move(file));
  const FolderRest rest = rest_of_folders(paths, depth_below(paths, folders), known);

  std::vector<Omission> omissions;
  omissions.reserve(rest.unreadable.size());
  for (const auto& [path, reason] : rest.unreadable) {
    omissions.push_back(
        {"unreadable_file",
         fmt::format("a file or folder cannot be read, so a part of the run may be missing (first {}: {})",
                     path, reason)});
  }
  // This runs at every opening, and some tools leave a further file of one sort for each of a million
  // threads.
  constexpr int kMostTriedOfSuffix = 16;
  std::map<std::string, int> tried;
  for (const std::filesystem::path file : rest.files) {
    if (!folders.contains(file.parent_path()) || ++tried[file.extension()] > kMostTriedOfSuffix) continue;
    const std::string format = format_of_file(file);
    if (format.empty() || format == reader.format()) continue;
    omissions.push_back(
        {"other_trace", fmt::format("the folder was read as {}, and a trace in another format was left out; "
                                    "name it to open it (first {}, in {})",
                                    reader.format(), file.string(), format)});
  }
  return omissions;
}

}  // namespace

std::vector<Omission> find_omissions(const std::vector<std::string>& paths, const Reader& reader) {
  const auto* combined = dynamic_cast<const CombinedReader*>(&reader);
  if (combined == nullptr) return omissions_of(paths, reader, reader);
  std::vector<Omission> omissions;
  for (const NamedSource& source : combined->sources())
    std::ranges::move(omissions_of(source.paths, *source.reader, reader), std::back_inserter(omissions));
  return omissions;
}

std::unique_ptr<Reader> open_reader(const std::vector<std::string>& paths, const ReadOptions& options) {
  if (paths.empty()) fail(ErrorCode::bad_request, "no trace was given; name a file or a folder");
  for (const std::string& path : paths) {
    if (access(path.c_str(), R_OK) != 0) fail_system("read", path);
  }
  auto reader = paths.size() == 1 ? try_one_format(paths, options) : try_list(paths, options);
  if (!reader) {
    if (const auto unreadable = rest_of_folders(paths, 0, {}).unreadable; !unreadable.empty()) {
      fail(ErrorCode::system, "there is no trace in what can be read, and {} cannot be: {}",
           unreadable[0].path, unreadable[0].reason);
    }
    explain_refusal(paths);
  }
  return reader;
}

}  // namespace rankscope
