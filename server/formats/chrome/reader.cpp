#include "server/formats/chrome/reader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "common/ascii.h"
#include "common/error.h"
#include "server/formats/chrome/interpreter.h"
#include "server/formats/input/file_set.h"

namespace rankscope::chrome {
namespace {

namespace fs = std::filesystem;

/// The ranks that files declare ahead of their events, by path.
using DeclaredRanks = std::map<std::string, std::optional<std::uint32_t>>;

/// Any JSON file may be an array of objects, so one of the first must have a phase.
bool holds_events(Document& document, InputStream& input, bool alone) {
  const char first = *after_space(input.window(4096).data());
  if (first != '{' && first != ',') return alone && (first == ']' || first == '\0');
  constexpr int kMostElements = 100;
  Event event;
  for (int i = 0; i < kMostElements; ++i) {
    if (!document.next(event)) return alone && i == 0;
    if (!event.ph.absent()) return true;
  }
  return false;
}

bool recognise(InputStream& input, bool alone, DeclaredRanks& ranks, std::set<std::string>& exports) {
  // Other large JSON files lie beside traces, and are not worth reading to their ends.
  constexpr std::uint64_t kMostHeaderBytes = 32 << 20;
  Document document(input, nullptr);
  if (!document.find_events(alone ? UINT64_MAX : kMostHeaderBytes)) return false;
  ranks[input.path()] = document.header().rank;
  if (document.header().origin_at_zero) exports.insert(input.path());
  return !document.is_array_form() || holds_events(document, input, alone);
}

/// The N of "rank-N", "rank_N" or "rankN".
std::optional<std::uint32_t> rank_in_name(std::string_view file) {
  const std::string name = lower_case(file);
  for (std::size_t at = name.find("rank"); at != std::string::npos; at = name.find("rank", at + 1)) {
    std::string_view rest = std::string_view(name).substr(at + 4);
    if (rest.starts_with('-') || rest.starts_with('_')) rest.remove_prefix(1);
    const auto rank = parse_integer(take_digits(rest));
    if (rank && *rank <= INT32_MAX) return *rank;
  }
  return std::nullopt;
}

fs::path folder_of(const std::string& path) { return fs::path(path).parent_path(); }

/// JAX can leave its events twice.
void set_aside_jax_copies(FileSet& files) {
  std::set<fs::path> folders;
  for (const std::string& path : files.traces) {
    if (path.ends_with(".trace.json.gz")) folders.insert(folder_of(path));
  }
  set_aside(files, [&](const std::string& path) {
    return fs::path(path).filename() == "perfetto_trace.json.gz" && folders.contains(folder_of(path));
  });
}

bool in_one_folder(const std::vector<std::string>& paths) {
  return std::ranges::all_of(paths,
                             [&](const std::string& path) { return folder_of(path) == folder_of(paths[0]); });
}

std::vector<FilePlace> places_of(const std::vector<std::string>& paths, DeclaredRanks& declared) {
  const bool one_folder = in_one_folder(paths);
  std::vector<FilePlace> places;
  std::map<std::uint32_t, std::uint32_t> files_of_rank;
  for (const std::string& path : paths) {
    FilePlace place{.index = places.size(), .name = fs::path(path).filename(), .alone = paths.size() == 1};
    place.rank = declared[path] ? declared[path] : rank_in_name(place.name);
    if (!one_folder) place.name = folder_of(path).filename() / place.name;
    if (!place.rank) place.rank = rank_in_name(place.name);
    if (place.rank) place.recording = files_of_rank[*place.rank]++;
    places.push_back(std::move(place));
  }
  return places;
}

class ChromeReader final : public FileSetReader {
 public:
  ChromeReader(FileSet files, std::vector<FilePlace> places)
      : FileSetReader(std::move(files)), places_(std::move(places)) {}
  std::string format() const override { return "chrome"; }

 private:
  void read_file(std::size_t index, InputStream& input, TraceSink& sink) const override {
    Interpreter(input, places_[index], sink).run();
  }

  std::vector<FilePlace> places_;
};

/// Traces in different folders are of one run only if each is of a different rank.
void require_one_run(const std::vector<std::string>& paths, const std::vector<FilePlace>& places) {
  if (in_one_folder(paths)) return;
  if (std::ranges::all_of(places, [](const FilePlace& place) { return place.rank && place.recording == 0; }))
    return;
  fail(ErrorCode::bad_request,
       "there are traces in several folders, such as {} and {}; name one folder, or all files of the run",
       paths.front(), paths.back());
}

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  // JAX and TensorFlow write to plugins/profile/DATE below the folder that they are given.
  constexpr int kMostDepth = 3;
  DeclaredRanks ranks;
  std::set<std::string> exports;
  const auto recogniser = [&](InputStream& input, bool alone) {
    return recognise(input, alone, ranks, exports);
  };
  FileSet files = select_files(paths, recogniser);
  const bool look_below = files.traces.empty() && std::ranges::any_of(paths, [](const std::string& path) {
                            return fs::is_directory(path);
                          });
  if (look_below) files = select_files(paths, recogniser, kMostDepth);
  if (files.traces.empty()) return nullptr;
  set_aside_jax_copies(files);
  // An export repeats events of the files beside it, on a clock of its own.
  set_aside(files, [&](const std::string& path) { return exports.contains(path); });
  std::vector<FilePlace> places = places_of(files.traces, ranks);
  if (look_below) require_one_run(files.traces, places);
  return std::make_unique<ChromeReader>(std::move(files), std::move(places));
}

}  // namespace rankscope::chrome
