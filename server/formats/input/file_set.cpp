#include "server/formats/input/file_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "server/formats/input/candidates.h"

namespace rankscope {

FileSet select_files(const std::vector<std::string>& paths, const Recogniser& recognise, int depth) {
  FileSet files;
  const std::vector<Candidate> candidates = candidate_files(paths, depth);
  for (const Candidate& candidate : candidates) {
    InputStream input(candidate.path, InputStream::Content::text);
    const bool is_trace = recognise(input, candidates.size() == 1);
    (is_trace ? files.traces : files.skipped).push_back(candidate.path);
    if (is_trace) files.sizes.push_back(input.estimated_size());
  }
  const std::set<std::filesystem::path> traces(files.traces.begin(), files.traces.end());
  set_aside(files, [&](std::filesystem::path path) {
    const std::string suffix = path.extension();
    if (suffix == ".tmp" || suffix == ".bak" || suffix == ".orig") return true;
    return (suffix == ".gz" || suffix == ".zst") && traces.contains(path.replace_extension());
  });
  return files;
}

void set_aside(FileSet& files, const std::function<bool(const std::string& path)>& unwanted) {
  if (std::ranges::all_of(files.traces, unwanted)) return;
  FileSet kept{.skipped = files.skipped};
  for (std::size_t i = 0; i < files.traces.size(); ++i) {
    const bool keep = !unwanted(files.traces[i]);
    (keep ? kept.traces : kept.skipped).push_back(files.traces[i]);
    if (keep) kept.sizes.push_back(files.sizes[i]);
  }
  files = std::move(kept);
}

void FileSetReader::read(std::size_t part, TraceSink& sink) const {
  if (part == 0 && !files_.skipped.empty()) {
    sink.warn("skipped_file",
              fmt::format("a file that is no {} trace, or repeats another, was skipped (first {})", format(),
                          files_.skipped.front()),
              files_.skipped.size());
  }
  InputStream input(files_.traces[part], InputStream::Content::text);
  read_file(part, input, sink);
  input.report_damage(sink);
}

}  // namespace rankscope
