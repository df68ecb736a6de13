#include "server/formats/paraver/reader.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "server/formats/input/file_set.h"
#include "server/formats/paraver/header.h"
#include "server/formats/paraver/records.h"
#include "server/formats/paraver/thread.h"

namespace rankscope::paraver {
namespace {

/// "run.pcf" for "run.prv.gz".
std::string path_beside(std::filesystem::path trace, std::string_view suffix) {
  if (trace.extension() == ".gz" || trace.extension() == ".zst") trace.replace_extension();
  return trace.replace_extension(suffix);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

class ParaverReader final : public Reader {
 public:
  ParaverReader(std::string path, const ReadOptions& options)
      : path_(std::move(path)),
        pcf_(path_beside(path_, ".pcf")),
        row_(path_beside(path_, ".row")),
        options_(options) {}

  std::string format() const override { return "paraver"; }
  std::vector<std::string> source_files() const override {
    std::vector<std::string> files{path_, pcf_, row_};
    std::erase_if(files, std::not_fn(is_file));
    return files;
  }

  std::vector<std::uint64_t> part_sizes() override {
    if (is_file(pcf_)) {
      InputStream pcf(pcf_, InputStream::Content::text);
      labels_.read_pcf(pcf);
    }
    if (is_file(row_)) {
      InputStream row(row_, InputStream::Content::text);
      labels_.read_row(row);
    }
    return {InputStream(path_).estimated_size()};
  }

  /// The lines of all tasks are mixed, so each share passes over the whole file.
  Division division(std::size_t /*part*/, std::uint32_t workers) const override {
    InputStream input(path_, InputStream::Content::text);
    LineReader lines(input);
    const Header header = read_header(lines, options_);
    return Division::dealt_by_reader(
        workers, threads_stand_alone(labels_) ? header.thread_count() : header.tasks.size());
  }

  void read(std::size_t /*part*/, TraceSink& sink) const override {
    if (sink.own_share().number == 0 && labels_.empty()) {
      sink.warn("unknown_name",
                fmt::format("{} is missing or has no labels, so calls and states are numbered, "
                            "and collectives are not paired",
                            pcf_));
    }
    if (sink.own_share().number == 0 && labels_.cut_count() > 0)
      sink.warn("name_too_long", fmt::format("a label in {} was cut to 64 kB", pcf_), labels_.cut_count());
    InputStream input(path_, InputStream::Content::text);
    read_records(input, labels_, options_, sink);
  }

 private:
  std::string path_;
  std::string pcf_;
  std::string row_;
  ReadOptions options_;
  Labels labels_;
};

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& options) {
  const FileSet files = select_files(
      paths, [](InputStream& input, bool /*alone*/) { return trimmed(input.peek(256)).starts_with(kMagic); });
  if (files.traces.empty()) return nullptr;
  if (files.traces.size() > 1) {
    fail(ErrorCode::bad_request, "{} and {} each hold a whole run; open one of them", files.traces[0],
         files.traces[1]);
  }
  return std::make_unique<ParaverReader>(files.traces.front(), options);
}

}  // namespace rankscope::paraver
