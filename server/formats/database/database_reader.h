#pragma once

#include <filesystem>
#include <map>

#include "server/formats/database/timeline.h"
#include "server/formats/input/file_set.h"

namespace rankscope::database {

/// The databases of one format among some paths.
struct DatabaseFiles : FileSet {
  std::map<std::string, std::optional<std::uint32_t>> ranks;  ///< That the files declare, by path.
  std::vector<std::string> damaged;   ///< The damage of each that is too damaged to tell its format.
  std::vector<std::string> replaced;  ///< Skipped files whose content is in one of the traces.

  std::vector<FilePlace> places() const;
};

inline auto fields_of(DatabaseFiles& files) {
  return std::tuple_cat(files.fields(), std::tie(files.ranks, files.damaged, files.replaced));
}

struct DatabaseFormat {
  std::function<bool(TraceDatabase&)> recognise;
  /// The rank of a file that has exactly one.
  std::function<std::optional<std::uint32_t>(TraceDatabase&)> rank_of;
  /// For a file that is no database, but becomes one in `unpack`.
  std::function<bool(InputStream&)> recognise_packed;
};

/// As `select_files`.
DatabaseFiles select_databases(const std::vector<std::string>& paths, const DatabaseFormat& format,
                               int depth = 0);

/// A trace whose parts are databases. A compressed one is unpacked into the sink's scratch folder while it is
/// read, since SQLite needs random access.
class DatabaseReader : public Reader {
 public:
  DatabaseReader() = default;
  explicit DatabaseReader(DatabaseFiles files);

  std::vector<std::string> source_files() const final { return files_.traces; }
  std::vector<std::string> skipped_files() const final { return files_.skipped; }
  std::vector<std::uint64_t> part_sizes() final { return files_.sizes; }
  void read(std::size_t part, TraceSink& sink) const final;
  Division division(std::size_t part, std::uint32_t workers) const final {
    return is_plain(part) ? Division::shared_by(workers) : Division();
  }
  bool can_preview(std::size_t part) const final { return is_plain(part); }

 protected:
  auto file_fields() { return std::tie(files_, places_); }
  /// Writes the content of `input` to `file`.
  static void decompress(InputStream& input, const std::filesystem::path& file, TraceSink& sink);

 private:
  /// Makes a plain database of `input` in `folder`, and returns its path.
  virtual std::filesystem::path unpack(InputStream& input, const std::filesystem::path& folder,
                                       TraceSink& sink) const;
  /// Returns the base of the file's times.
  virtual Time read_database(TraceDatabase& database, Timeline& timeline, TraceSink& sink) const = 0;
  /// Warns of what concerns all files.
  virtual void report_trace(TraceSink& sink) const = 0;
  void report_other_files(TraceSink& sink) const;
  /// Whether it needs no unpacking.
  bool is_plain(std::size_t part) const;

  DatabaseFiles files_;
  std::vector<FilePlace> places_;
};

/// Throws an error that says why no reader takes this SQLite file.
[[noreturn]] void refuse_database(InputStream& input);

}  // namespace rankscope::database
