#include "server/fit/answer.h"

#include <cmath>
#include <set>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/text.h"
#include "proto/experiments.pb.h"
#include "server/fit/verdict.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

constexpr std::array<std::string_view, kCallKinds> kOptionNames = {"smpi/os", "smpi/ois", "smpi/or"};
constexpr std::uint64_t kUsualDetachedThreshold = 65536;

struct FitRow {
  std::optional<std::string_view> host;
  std::string_view option;
  bool given;
  FitVerdict verdict;
};

using GivenStrings = std::array<std::optional<std::string>, kCallKinds>;

/// Throws if one is malformed.
GivenStrings given_strings(const pb::FitRequest& request) {
  GivenStrings given;
  if (request.has_send()) given[0] = request.send();
  if (request.has_isend()) given[1] = request.isend();
  if (request.has_receive()) given[2] = request.receive();
  for (const auto& text : given) Overhead::parse(text.value_or(""));
  return given;
}

std::vector<StringId> selected_hosts(const Query& query, const pb::Selection& selection) {
  const Trace& trace = query.trace();
  std::set<StringId> found;
  for (const TrackId track : selected_tracks(query, selection)) {
    const ProcessRecord* process = trace.find_process(trace.track(track).process);
    if (process != nullptr && process->host != kNone) found.insert(process->host);
  }
  if (found.empty())
    fail(ErrorCode::unsupported, "the trace names no hosts; SMPI records them with -trace-grouped");
  std::vector<StringId> hosts(found.begin(), found.end());
  std::ranges::sort(hosts, natural_less, [&](StringId host) { return trace.text(host); });
  return hosts;
}

void write_fits(Query& query, const std::vector<FitRow>& rows) {
  TableWriter table(query, tables::fit::kFits);
  for (const auto& [host, option, given, verdict] : rows) {
    std::uint64_t calls = 0;
    for (const SizePoint& point : verdict.points) calls += point.calls;
    table.cells(host, option, verdict.value, given, calls, verdict.points.size(), verdict.outliers);
    if (const auto& errors = verdict.errors) {
      table.cells(errors->median_share, errors->max_share, std::llround(errors->max_nanoseconds));
    } else {
      table.cells(std::nullopt, std::nullopt, std::nullopt);
    }
    table.row(text_or_null(verdict.note));
  }
  table.finish();
}

void write_pieces(Query& query, const std::vector<FitRow>& rows) {
  TableWriter table(query, tables::fit::kPieces);
  for (const FitRow& row : rows) {
    if (!row.verdict.value) continue;
    const Overhead overhead = Overhead::parse(*row.verdict.value);
    for (const Overhead::Piece& piece : overhead.pieces())
      table.row(row.host, row.option, piece.boundary, piece.seconds, piece.seconds_per_byte);
  }
  table.finish();
}

void write_points(Query& query, const std::vector<FitRow>& rows) {
  TableWriter table(query, tables::fit::kPoints);
  for (const FitRow& row : rows) {
    const Overhead overhead = Overhead::parse(row.verdict.value.value_or(""));
    for (const SizePoint& point : row.verdict.points) {
      const double bytes = std::round(point.bytes);
      table.row(row.host, row.option, std::llround(bytes), point.calls, std::llround(point.low),
                std::llround(point.median), std::llround(point.high),
                row.verdict.value ? std::optional(overhead.seconds_at(bytes) * 1e9) : std::nullopt);
    }
  }
  table.finish();
}

}  // namespace

void answer(Query& query, const pb::FitRequest& request) {
  const Trace& trace = query.trace();
  const GivenStrings given = given_strings(request);
  const std::vector<StringId> hosts =
      request.by_host() ? selected_hosts(query, request.selection()) : std::vector{kNone};
  SamplesByHost samples = sample_calls(
      query,
      {window_of(request.window()), PlaceFilter(query.served(), request.selection()), request.by_host(),
       request.has_detached_threshold() ? request.detached_threshold() : kUsualDetachedThreshold});

  std::vector<FitRow> rows;
  for (const StringId host : hosts) {
    query.executor().progress("fitting", share_of(rows.size(), kCallKinds * hosts.size()));
    for (std::size_t number = 0; number < kCallKinds; ++number) {
      const auto kind = static_cast<CallKind>(number);
      rows.push_back({text_or_null(trace.text(host)), kOptionNames.at(number), given.at(number).has_value(),
                      judge_samples(trace.manifest(), kind, samples[{host, kind}], given.at(number))});
    }
  }
  write_fits(query, rows);
  write_pieces(query, rows);
  if (request.points()) write_points(query, rows);
}

}  // namespace rankscope
