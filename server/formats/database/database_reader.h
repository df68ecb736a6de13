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

/// A trace whose parts are databases. A compressed one is unpacked into the sink's scratch folder,
/// since SQLite needs random access.
class DatabaseReader : public Reader {
 public:
  DatabaseReader() = default;
  explicit DatabaseReader(DatabaseFiles files);

  std::vector<std::string> source_files() const final { return files_.traces; }
  std::vector<std::string> skipped_files() const final { return files_.skipped; }
  std::vector<std::uint64_t> part_sizes() final { return files_.sizes; }
  void read(std::size_t part, TraceSink& sink) const final;
  bool is_packed(std::size_t part) const final;
  void unpack_part(std::size_t part, ParserSink& sink) const final;
  /// Each piece may have to scan the tables that it joins, so there is only one for each thread.
  Division division(std::size_t /*part*/, std::uint32_t workers) const final {
    Division division = Division::of_stripes(workers);
    division.pieces = std::min(division.pieces, workers);
    return division;
  }
  void digest(std::size_t part, Piece piece, DigestSink& sink) const final;

 protected:
  auto file_fields() { return std::tie(files_, places_); }

 private:
  /// Makes a plain database of `input` in `folder`, and returns its path.
  virtual std::filesystem::path unpack_into(InputStream& input, const std::filesystem::path& folder,
                                            ParserSink& sink) const;
  /// Gives the tables of events that `read_database` passes to the timeline.
  virtual void list_tables(TraceDatabase& database, const TableVisitor& visit) const = 0;
  /// Returns the base of the file's times.
  virtual Time read_database(TraceDatabase& database, Timeline& timeline, TraceSink& sink) const = 0;
  /// Warns of what concerns all files.
  virtual void report_trace(TraceSink& sink) const = 0;
  void report_other_files(TraceSink& sink) const;
  /// Empty for a part that has yet to be unpacked.
  std::string plain_path(std::size_t part, const ParserSink& sink) const;

  DatabaseFiles files_;
  std::vector<FilePlace> places_;
};

/// Throws an error that says why no reader takes this SQLite file.
[[noreturn]] void refuse_database(InputStream& input);

}  // namespace rankscope::database
