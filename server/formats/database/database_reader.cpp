#include "server/formats/database/database_reader.h"

#include <algorithm>

#include "common/error.h"
#include "common/system.h"
#include "common/words.h"

namespace rankscope::database {
namespace {

/// SQLite keeps these beside a database while it is open, and leaves them if the program is killed.
bool is_journal(std::string_view path) {
  return path.ends_with("-wal") || path.ends_with("-journal") || path.ends_with("-shm");
}

void warn_if_unfinished(const std::string& path, TraceSink& sink) {
  for (const std::string& journal : {path + "-wal", path + "-journal"}) {
    std::error_code error;
    if (std::filesystem::file_size(journal, error) == 0 || error) continue;
    sink.warn("unfinished_database",
              fmt::format("{} lies beside its database, so the run may not have finished and events may be "
                          "missing; once nothing writes to it, run: sqlite3 {} 'PRAGMA quick_check'",
                          journal, quote_word(path)));
  }
}

}  // namespace

std::vector<FilePlace> DatabaseFiles::places() const {
  std::vector<std::optional<std::uint32_t>> declared;
  declared.reserve(traces.size());
  for (const std::string& path : traces)
    declared.push_back(ranks.contains(path) ? ranks.at(path) : std::nullopt);
  return places_of(traces, declared);
}

DatabaseFiles select_databases(const std::vector<std::string>& paths, const DatabaseFormat& format,
                               int depth) {
  DatabaseFiles files;
  const auto recognise = [&](InputStream& input, bool /*alone*/) {
    if (!starts_as_sqlite(input)) return format.recognise_packed && format.recognise_packed(input);
    TraceDatabase database(input);
    if (!format.recognise(database)) {
      if (!database.damage().empty()) files.damaged.push_back(database.damage());
      return false;
    }
    files.ranks[input.path()] = format.rank_of(database);
    return true;
  };
  static_cast<FileSet&>(files) = select_files(paths, recognise, depth);
  return files;
}

DatabaseReader::DatabaseReader(DatabaseFiles files) : files_(std::move(files)), places_(files_.places()) {
  // What happens to a journal changes the warnings, also where only its database was named.
  for (const std::string& path : files_.traces) {
    for (const std::string& journal : {path + "-wal", path + "-journal"}) {
      if (is_file(journal)) files_.skipped.push_back(journal);
    }
  }
}

void DatabaseReader::report_other_files(TraceSink& sink) const {
  for (const std::string& damage : files_.damaged)
    sink.warn("unreadable_file", damage + " and cannot be read, so a part of the run may be missing");
  for (const std::string& path : files_.skipped) {
    if (is_journal(path) || std::ranges::count(files_.replaced, path) > 0) continue;
    sink.warn("skipped_file",
              fmt::format("a file that is no {} trace, or repeats another, was skipped (first {})", format(),
                          path));
  }
}

std::filesystem::path DatabaseReader::unpack_into(InputStream& input, const std::filesystem::path& folder,
                                                  ParserSink& sink) const {
  input.save_to(folder / "database", sink);
  return folder / "database";
}

bool DatabaseReader::is_packed(std::size_t part) const {
  InputStream input(files_.traces[part]);
  return input.compressed() || !starts_as_sqlite(input);
}

void DatabaseReader::unpack_part(std::size_t part, ParserSink& sink) const {
  InputStream input(files_.traces[part]);
  const TemporaryFolder folder(sink.scratch_folder(), "unpacked");
  const std::filesystem::path plain = unpack_into(input, folder.path(), sink);
  // Otherwise `read` unpacks it again, and warns.
  if (input.damage().empty()) std::filesystem::rename(plain, sink.unpacked_file());
}

std::string DatabaseReader::plain_path(std::size_t part, const ParserSink& sink) const {
  if (!is_packed(part)) return files_.traces[part];
  return is_file(sink.unpacked_file()) ? sink.unpacked_file() : "";
}

void DatabaseReader::digest(std::size_t part, Piece piece, DigestSink& sink) const {
  TraceDatabase database(plain_path(part, sink), files_.traces[part], sink);
  digest_tables(
      database, [&](const TableVisitor& visit) { list_tables(database, visit); }, piece, sink);
}

void DatabaseReader::read(std::size_t part, TraceSink& sink) const {
  if (part == 0) {
    report_trace(sink);
    report_other_files(sink);
  }
  const std::string& path = files_.traces[part];
  warn_if_unfinished(path, sink);
  std::optional<TemporaryFolder> folder;
  std::string plain = plain_path(part, sink);
  if (plain.empty()) {
    InputStream input(path);
    plain = unpack_into(input, folder.emplace(sink.scratch_folder(), "unpacked").path(), sink);
  }
  TraceDatabase database(plain, path, sink);
  Timeline timeline(database, places_[part], places_.size(), sink);
  timeline.finish(read_database(database, timeline, sink));
}

void refuse_database(InputStream& input) {
  const TraceDatabase database(input);
  if (!database.damage().empty())
    fail(ErrorCode::corrupt, "{}, and is no SQLite trace that can be read; copy it again", database.damage());
  if (database.has("StringTable")) {
    fail(ErrorCode::unsupported,
         "{} is a profile of nvprof, which rankscope does not read; record the run with 'nsys profile'",
         input.path());
  }
  fail(ErrorCode::unsupported,
       "{} is an SQLite database, but lacks the tables that Nsight Systems, rocprofv3 and RPD write",
       input.path());
}

}  // namespace rankscope::database
