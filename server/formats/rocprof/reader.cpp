#include "server/formats/rocprof/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/formats/database/database_reader.h"
#include "server/formats/input/portable.h"
#include "server/formats/rocprof/rocpd.h"
#include "server/formats/rocprof/rpd.h"

namespace rankscope::rocprof {
namespace {

/// What the files say of their clocks.
struct Survey {
  std::map<std::string, std::vector<ProcessFacts>> processes;  ///< By path. An RPD file has none.
  database::DatabaseFiles files;
};

Survey survey_files(const std::vector<std::string>& paths, int depth) {
  Survey survey;
  const auto recognise = [](TraceDatabase& database) {
    return is_rpd(database) || !runs_in(database).empty();
  };
  const auto rank_of = [&](TraceDatabase& database) {
    std::vector<ProcessFacts>& processes = survey.processes[database.name()];
    for (const Run& run : runs_in(database)) {
      for (auto& [id, facts] : processes_of(database, run)) processes.push_back(std::move(facts));
    }
    return processes.size() == 1 ? processes[0].rank : std::nullopt;
  };
  survey.files = database::select_databases(paths, {recognise, rank_of}, depth);
  return survey;
}

class RocprofReader final : public database::DatabaseReader {
 public:
  RocprofReader() = default;
  explicit RocprofReader(const Survey& survey) : DatabaseReader(survey.files) {
    for (const std::string& path : survey.files.traces) {
      const std::vector<ProcessFacts>& processes = survey.processes.at(path);
      has_unknown_hosts_ = has_unknown_hosts_ || (processes.empty() && survey.files.traces.size() > 1);
      for (const ProcessFacts& process : processes) {
        if (!process.start) continue;
        Time& start = host_starts_.try_emplace(process.host, *process.start).first->second;
        start = std::min(start, *process.start);
      }
    }
    if (host_starts_.size() == 1) host_starts_.clear();
  }
  std::string format() const override { return "rocprof"; }
  auto fields() { return std::tuple_cat(file_fields(), std::tie(host_starts_, has_unknown_hosts_)); }

 private:
  void list_tables(TraceDatabase& database, const TableVisitor& visit) const override {
    if (is_rpd(database)) list_rpd_tables(database, visit);
    list_rocpd_tables(database, host_starts_, visit);
  }

  Time read_database(TraceDatabase& database, Timeline& timeline, TraceSink& sink) const override {
    if (is_rpd(database)) read_rpd(database, timeline, sink);
    read_rocpd(database, host_starts_, timeline, sink);
    return 0;
  }

  void report_trace(TraceSink& sink) const override {
    if (!host_starts_.empty()) {
      sink.warn(
          "separate_clocks",
          fmt::format("the {} hosts share no clock, so each was moved until their first processes start "
                      "together; times of different hosts compare only roughly",
                      host_starts_.size()));
    }
    if (has_unknown_hosts_) {
      sink.warn("separate_clocks",
                "the files do not name their hosts, and their times count from when each host booted; they "
                "compare only if all were recorded on one");
    }
  }

  HostStarts host_starts_;
  bool has_unknown_hosts_ = false;
};

const PortableReader kPortable = PortableReader::of<RocprofReader>();

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  const Survey survey = survey_files(paths, 0);
  return survey.files.traces.empty() ? nullptr : std::make_unique<RocprofReader>(survey);
}

std::unique_ptr<Reader> open_below(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  const Survey survey = survey_files(paths, 1);
  const auto lies_with_its_host = [&](const std::string& path) {
    const std::vector<ProcessFacts>& processes = survey.processes.at(path);
    return !processes.empty() && std::filesystem::path(path).parent_path().filename() == processes[0].host;
  };
  const auto has_own_rank = [](const FilePlace& place) {
    return place.rank && place.recording == 0 && !place.alone;
  };
  if (survey.files.traces.empty() || !(std::ranges::all_of(survey.files.traces, lies_with_its_host) ||
                                       std::ranges::all_of(survey.files.places(), has_own_rank)))
    return nullptr;
  return std::make_unique<RocprofReader>(survey);
}

}  // namespace rankscope::rocprof
