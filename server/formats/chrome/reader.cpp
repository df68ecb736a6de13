#include "server/formats/chrome/reader.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "server/formats/chrome/interpreter.h"
#include "server/formats/input/file_places.h"
#include "server/formats/input/file_set.h"
#include "server/formats/input/portable.h"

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

class ChromeReader final : public FileSetReader {
 public:
  ChromeReader() = default;
  ChromeReader(FileSet files, std::vector<FilePlace> places)
      : FileSetReader(std::move(files)), places_(std::move(places)) {}
  std::string format() const override { return "chrome"; }
  auto fields() { return std::tuple_cat(file_fields(), std::tie(places_)); }

  Division division(std::size_t part, std::uint32_t workers) const override {
    InputStream input(path_of(part), InputStream::Content::text);
    Document document(input, nullptr);
    if (!document.find_events() || document.header().has_facts) return {};
    return input.compressed() ? Division::of_passes(workers) : Division::of_stripes(workers);
  }
  void digest(std::size_t part, Piece piece, DigestSink& sink) const override {
    digest_stripes(path_of(part), piece, sink);
  }

 private:
  void read_file(std::size_t index, InputStream& input, TraceSink& sink) const override {
    Interpreter(input, places_[index], sink).run();
  }

  std::vector<FilePlace> places_;
};

const PortableReader kPortable = PortableReader::of<ChromeReader>();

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
  std::vector<std::optional<std::uint32_t>> declared(files.traces.size());
  std::ranges::transform(files.traces, declared.begin(),
                         [&](const std::string& path) { return ranks[path]; });
  std::vector<FilePlace> places = places_of(files.traces, declared);
  if (look_below) require_one_run(files.traces, places);
  return std::make_unique<ChromeReader>(std::move(files), std::move(places));
}

}  // namespace rankscope::chrome
