#include "server/formats/nsight/reader.h"

#include <fmt/core.h>

#include "server/formats/database/database_reader.h"
#include "server/formats/input/portable.h"
#include "server/formats/nsight/export_reader.h"
#include "server/formats/nsight/nsys.h"

namespace rankscope::nsight {
namespace {

namespace fs = std::filesystem;

class NsightReader final : public database::DatabaseReader {
 public:
  NsightReader() = default;
  NsightReader(database::DatabaseFiles files, std::vector<std::string> stale_exports,
               bool trusts_thread_names)
      : DatabaseReader(std::move(files)),
        stale_exports_(std::move(stale_exports)),
        trusts_thread_names_(trusts_thread_names) {}
  std::string format() const override { return "nsight"; }
  auto fields() { return std::tuple_cat(file_fields(), std::tie(stale_exports_, trusts_thread_names_)); }

 private:
  fs::path unpack_into(InputStream& input, const fs::path& folder, ParserSink& sink) const override {
    fs::path plain = folder / "report.sqlite";
    if (!starts_as_report(input)) {
      input.save_to(plain, sink);
      return plain;
    }
    const fs::path report = input.compressed() ? folder / "report.nsys-rep" : fs::path(input.path());
    if (input.compressed()) input.save_to(report, sink);
    export_report(report, input.path(), plain, [&] { sink.progress(0); });
    return plain;
  }

  void list_tables(TraceDatabase& database, const TableVisitor& visit) const override {
    list_event_tables(database, visit);
  }

  Time read_database(TraceDatabase& database, Timeline& timeline, TraceSink& sink) const override {
    Ranks ranks = recorded_ranks(database);
    if (ranks.empty() && trusts_thread_names_) ranks = ranks_in_thread_names(database);
    return read_export(database, ranks, timeline, sink);
  }

  void report_trace(TraceSink& sink) const override {
    for (const std::string& path : stale_exports_) {
      sink.warn("stale_export", fmt::format("{} is older than the report beside it and may be of an earlier "
                                            "run; name the report to open that",
                                            path));
    }
  }

  std::vector<std::string> stale_exports_;
  bool trusts_thread_names_ = false;
};

const PortableReader kPortable = PortableReader::of<NsightReader>();

/// What a report and its export have in common.
fs::path without_suffixes(fs::path path) {
  if (path.extension() == ".gz" || path.extension() == ".zst") path.replace_extension();
  return path.replace_extension();
}

/// Returns the exports that were written well before their reports. Copying both can swap their times by a
/// little.
std::vector<std::string> set_aside_exported_reports(database::DatabaseFiles& files) {
  constexpr std::chrono::minutes kTimeToCopy(1);
  std::map<fs::path, std::string> exports;
  for (const auto& [path, rank] : files.ranks) exports.emplace(without_suffixes(path), path);
  std::set<std::string> stale;
  set_aside(files, [&](const std::string& path) {
    const auto found = exports.find(without_suffixes(path));
    if (files.ranks.contains(path) || found == exports.end()) return false;
    if (fs::last_write_time(found->second) + kTimeToCopy < fs::last_write_time(path))
      stale.insert(found->second);
    files.replaced.push_back(path);
    return true;
  });
  return {stale.begin(), stale.end()};
}

/// Some releases of nsys give the threads of different ranks the same name. Then no such name counts, and
/// this returns false.
bool check_thread_names(database::DatabaseFiles& files, const std::map<std::string, Ranks>& named_ranks) {
  std::set<std::uint32_t> seen;
  bool are_distinct = true;
  for (const std::string& path : files.traces) {
    if (!named_ranks.contains(path)) continue;
    for (const auto& [process, rank] : named_ranks.at(path))
      are_distinct = seen.insert(rank).second && are_distinct;
  }
  if (are_distinct) return true;
  for (const auto& [path, ranks] : named_ranks) files.ranks[path].reset();
  return false;
}

std::unique_ptr<Reader> open_files(const std::vector<std::string>& paths, bool needs_export) {
  std::map<std::string, Ranks> named_ranks;
  const auto rank_of = [&](TraceDatabase& database) {
    Ranks ranks = recorded_ranks(database);
    if (ranks.empty()) ranks = named_ranks[database.name()] = ranks_in_thread_names(database);
    return ranks.size() == 1 ? std::optional(ranks.begin()->second) : std::nullopt;
  };
  database::DatabaseFiles files = database::select_databases(paths, {is_export, rank_of, starts_as_report});
  if (files.traces.empty() || (needs_export && files.ranks.empty())) return nullptr;
  std::vector<std::string> stale_exports = set_aside_exported_reports(files);
  const bool trusts_thread_names = check_thread_names(files, named_ranks);
  return std::make_unique<NsightReader>(std::move(files), std::move(stale_exports), trusts_thread_names);
}

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  return open_files(paths, true);
}

std::unique_ptr<Reader> open_reports(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  return open_files(paths, false);
}

}  // namespace rankscope::nsight
