#include "server/formats/paje/reader.h"

#include "server/formats/input/file_set.h"
#include "server/formats/paje/interpreter.h"

namespace rankscope::paje {
namespace {

bool starts_as_paje(InputStream& input, bool /*alone*/) {
  const std::string_view head = input.peek(1024);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && head[first] != '#' && head[first] != '%') return false;
  constexpr std::uint64_t kMostCommentBytes = 16 << 20;
  for (LineReader line(input); line.end() < kMostCommentBytes && line.next();) {
    if (line.has(0)) return is_event_def(line);
  }
  return false;
}

class PajeReader final : public FileSetReader {
 public:
  PajeReader(FileSet files, const ReadOptions& options)
      : FileSetReader(std::move(files)), options_(options) {}
  std::string format() const override { return "paje"; }
  Division division(std::size_t part, std::uint32_t workers) const override {
    if (!InputStream(path_of(part)).compressed()) return Division::of_stripes(workers);
    // The shares need some of the text too, so pieces would only inflate it once more. Two shares gain
    // nothing over one that has a second thread to inflate for it.
    return workers > 2 ? Division::shared_by(workers) : Division();
  }
  void digest(std::size_t part, Piece piece, DigestSink& sink) const override {
    digest_stripes(path_of(part), Clock(options_.time_unit_ns), piece, sink);
  }

 private:
  void read_file(std::size_t index, InputStream& input, TraceSink& sink) const override {
    sink.infer_collectives();
    Interpreter(input, index, options_, sink).run();
  }

  ReadOptions options_;
};

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options) {
  FileSet files = select_files(paths, starts_as_paje);
  if (files.traces.empty()) return nullptr;
  return std::make_unique<PajeReader>(std::move(files), options);
}

}  // namespace rankscope::paje
