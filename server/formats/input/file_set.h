#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "server/formats/input/input_stream.h"
#include "server/model/reader.h"

namespace rankscope {

/// The text files of one format among some paths.
struct FileSet {
  std::vector<std::string> traces;  ///< In natural order.
  std::vector<std::uint64_t> sizes;
  std::vector<std::string> skipped;

  auto fields() { return std::tie(traces, sizes, skipped); }
};

/// Decides from the start of a file. `alone` says that there is no other candidate.
using Recogniser = std::function<bool(InputStream& input, bool alone)>;

/// Sorts `candidate_files(paths, depth)` into traces and others. Beside other traces it also skips what would
/// count events twice: unfinished files, backups, and the compressed copy of a plain file.
FileSet select_files(const std::vector<std::string>& paths, const Recogniser& recognise, int depth = 0);

/// Moves the traces for which `unwanted` holds to `skipped`, unless that would leave none.
void set_aside(FileSet& files, const std::function<bool(const std::string& path)>& unwanted);

/// A trace whose parts are text files.
class FileSetReader : public Reader {
 public:
  explicit FileSetReader(FileSet files = {}) : files_(std::move(files)) {}

  std::vector<std::string> source_files() const final { return files_.traces; }
  std::vector<std::string> skipped_files() const final { return files_.skipped; }
  std::vector<std::uint64_t> part_sizes() final { return files_.sizes; }
  void read(std::size_t part, TraceSink& sink) const final;

 protected:
  auto file_fields() { return std::tie(files_); }
  const std::string& path_of(std::size_t part) const { return files_.traces[part]; }

 private:
  virtual void read_file(std::size_t index, InputStream& input, TraceSink& sink) const = 0;

  FileSet files_;
};

}  // namespace rankscope
