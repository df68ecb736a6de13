#include "server/formats/hpctoolkit/database.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/error.h"
#include "common/system.h"
#include "server/base/mapped_file.h"

namespace rankscope::hpctoolkit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMeasurementSuffix = ".hpcrun";

bool starts_with(const fs::path& path, std::string_view magic) {
  return is_file(path) && MappedFile(path).bytes().starts_with(magic);
}

bool is_experiment(const fs::path& path) {
  constexpr std::size_t kHeadBytes = 1 << 16;
  return is_file(path) &&
         MappedFile(path).bytes().substr(0, kHeadBytes).find("HPCToolkit") != std::string_view::npos;
}

/// The folder that may be a database, if `path` is a folder or is named as a database's files are.
std::optional<fs::path> folder_of(const fs::path& path) {
  constexpr std::array kNames = {"meta.db", "trace.db",       "profile.db",
                                 "cct.db",  "experiment.xml", "experiment.mt"};
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return path;
  const bool known = std::ranges::find(kNames, path.filename()) != kNames.end() ||
                     path.extension() == kLooseSuffix || path.extension() == kMeasurementSuffix;
  if (!known) return std::nullopt;
  return path.has_parent_path() ? path.parent_path() : ".";
}

std::vector<std::string> files_ending(const fs::path& folder, std::string_view suffix) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(suffix) && !name.starts_with('.') && !entry.is_directory(ignored)) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

[[noreturn]] void refuse_untraced(const fs::path& folder) {
  fail(ErrorCode::unsupported,
       "{} is an HPCToolkit database without traces; measure with hpcrun -t and run hpcprof again",
       folder.string());
}

[[noreturn]] void refuse_incomplete(const fs::path& folder, std::string_view missing) {
  fail(ErrorCode::not_found, "the HPCToolkit database {} lacks its {}; copy the whole folder",
       folder.string(), missing);
}

Database with_trace_db(Form form, const fs::path& tree) {
  const fs::path folder = tree.parent_path();
  if (!is_file(tree)) refuse_incomplete(folder, tree.filename().string());
  if (!is_file(folder / "trace.db")) refuse_untraced(folder);
  const fs::path profiles = folder / "profile.db";
  return {form, tree, is_file(profiles) ? profiles.string() : "", {folder / "trace.db"}};
}

std::optional<Database> with_hpctrace_files(const fs::path& tree) {
  const fs::path folder = tree.parent_path();
  const fs::path merged = folder / "experiment.mt";
  const bool has_merged = is_file(merged);
  if (has_merged && !is_file(tree)) refuse_incomplete(folder, "experiment.xml");
  // A merge that was interrupted has left the loose files in place.
  if (!has_merged || !MappedFile(merged).bytes().ends_with(kMergedFooter)) {
    std::vector<std::string> loose = files_ending(folder, kLooseSuffix);
    if (is_file(tree) && !loose.empty()) return Database{Form::loose, tree, "", std::move(loose)};
    if (!is_file(tree) && !(loose.empty() && files_ending(folder, kMeasurementSuffix).empty())) {
      fail(ErrorCode::unsupported,
           "{} holds raw HPCToolkit measurements; run hpcprof on it and open the database that it writes",
           folder.string());
    }
  }
  if (has_merged) return Database{Form::merged, tree, "", {merged}};
  if (!is_experiment(tree)) return std::nullopt;
  // Refuses a folder without traces. A trace.db that is there has lost its magic, which its reader reports.
  return with_trace_db(Form::interim, tree);
}

std::optional<Database> database_in(const fs::path& folder) {
  const fs::path meta = folder / "meta.db";
  const fs::path xml = folder / "experiment.xml";
  const fs::path trace = folder / "trace.db";
  if (starts_with(meta, "HPCTOOLKIT") || starts_with(trace, "HPCTOOLKIT")) {
    return with_trace_db(Form::v4, meta);
  }
  if (starts_with(trace, "HPCPROF-")) return with_trace_db(Form::interim, xml);
  return with_hpctrace_files(xml);
}

bool same_folder(const fs::path& left, const fs::path& right) {
  std::error_code ignored;
  return left == right || fs::equivalent(left, right, ignored);
}

}  // namespace

std::optional<Database> find_database(const std::vector<std::string>& paths) {
  std::optional<Database> database;
  std::optional<fs::path> examined;
  for (const std::string& path : paths) {
    const std::optional<fs::path> folder = folder_of(path);
    if (!folder || (examined && same_folder(*folder, *examined))) continue;
    examined = folder;
    std::optional<Database> found = database_in(*folder);
    if (!found) continue;
    if (database && !same_folder(found->tree, database->tree)) {
      fail(ErrorCode::bad_request, "{} and {} belong to two HPCToolkit databases; open one at a time",
           database->tree, found->tree);
    }
    database = std::move(found);
  }
  return database;
}

}  // namespace rankscope::hpctoolkit
