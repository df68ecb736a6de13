#include <chrono>

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/base/pack.h"
#include "server/query/answers.h"
#include "server/query/columns.h"
#include "server/query/palettes.h"
#include "server/query/selection.h"
#include "server/store/sampled_row.h"
#include "server/store/track_rows.h"

namespace rankscope {
namespace {

constexpr std::uint64_t kMostCells = std::uint64_t{1} << 26;
/// A batch of rows has about this many cells, so that it stays in the processor's cache on its way out.
constexpr std::uint32_t kBatchCells = 1 << 17;

constexpr std::chrono::microseconds kProvisionalTime = std::chrono::seconds(1);
constexpr std::uint32_t kMostSamples = 256;
constexpr std::uint32_t kFewestSamples = 32;

/// For each row, the oddest of the tracks that it stands for.
std::vector<TrackId> tracks_of_rows(const Trace& trace, std::vector<TrackId> tracks, std::uint64_t rows) {
  if (tracks.size() <= rows) return tracks;
  const auto deviations = trace.array(trace.manifest().waiting_deviations).all();
  const auto less_odd = [&](TrackId a, TrackId b) {
    return deviations.size() == trace.track_count() && deviations[a] < deviations[b];
  };
  std::vector<TrackId> shown;
  shown.reserve(rows);
  for (std::uint64_t row = 0; row < rows; ++row) {
    shown.push_back(*std::max_element(tracks.data() + row * tracks.size() / rows,
                                      tracks.data() + (row + 1) * tracks.size() / rows, less_odd));
  }
  return shown;
}

struct FrameArgument {
  StoreRef store;
  CellRange range;
  std::optional<std::uint32_t> depth;
  ReplyFormat format;
  bool with_palettes = false;
  std::vector<std::uint32_t> rows_sent;  ///< By an earlier try; sorted.

  auto fields() { return std::tie(store, range, depth, format, with_palettes, rows_sent); }
};

/// Turns rows into replies. Thread-safe.
class RowEncoder {
 public:
  RowEncoder(const Trace& trace, const FrameArgument& argument)
      : argument_(argument), planes_(CellPlanes::needed_for(trace.tree())) {
    if (argument.depth && *argument.depth + std::uint64_t{1} < trace.tree().max_height())
      cut_ = trace.tree().cut_at(*argument.depth + 1);
  }

  /// `paint(track, row)` draws one.
  template <class Paint>
  std::string encode(std::span<const Item> rows, Paint paint) const {
    thread_local pb::Reply reply;  // Keeps its memory.
    pb::RowBatch& batch = *reply.mutable_rows();
    batch.Clear();
    for (unsigned p = 0; p < planes_; ++p) batch.add_planes();
    Row row(planes_, argument_.range.count);
    for (const Item item : rows) {
      row.clear();
      paint(item.id, row);
      if (!cut_.empty()) row.translate(cut_);
      batch.add_rows(item.place);
      batch.add_tracks(item.id);
      add_cells(row, batch);
    }
    if (argument_.with_palettes) use_palettes(batch, argument_.range.count);
    const std::size_t size = batch.planes(0).size();
    std::vector<std::size_t> tail(size >= 1024 ? planes_ : 0, size);
    if (batch.has_palettes()) {
      const std::size_t picks = batch.palettes().picks().size();
      tail.push_back(batch.palettes().ByteSizeLong() - picks);
      tail.push_back(picks);
    }
    return argument_.format.serialize(reply, tail);
  }

 private:
  void add_cells(Row& row, pb::RowBatch& batch) const {
    const std::span<const Row::Run> runs = row.runs();
    batch.add_run_counts(static_cast<std::uint32_t>(runs.size()));
    CellPlanes added{.count = planes_};
    for (unsigned p = 0; p < planes_; ++p) {
      std::string& plane = *batch.mutable_planes(static_cast<int>(p));
      if (runs.empty()) plane.append(reinterpret_cast<const char*>(row.planes().planes[p]), row.size());
      plane.resize(plane.size() + runs.size());
      added.planes[p] = reinterpret_cast<std::uint8_t*>(plane.data()) + plane.size() - runs.size();
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      added.set(i, runs[i].cell);
      batch.add_run_lengths(runs[i].end - (i == 0 ? 0 : runs[i - 1].end));
    }
  }

  const FrameArgument& argument_;
  unsigned planes_;
  std::vector<ContextId> cut_;
};

std::vector<std::uint32_t> places_of(std::span<const Item> items) {
  std::vector<std::uint32_t> places;
  for (const Item item : items) places.push_back(item.place);
  return places;
}

/// Sends finished replies, which the front rank passes on untouched. Each is followed by its rows and their
/// count.
class FrameRows final : public RankWork {
 public:
  FrameRows(std::string_view argument, Rank& rank)
      : argument_(unpack<FrameArgument>(argument)),
        trace_(Trace::shared(argument_.store, rank.cache)),
        encoder_(*trace_, argument_) {}

  void work(std::span<const Item> items, Worker& worker) override {
    std::vector<Item> rows(items.begin(), items.end());
    std::erase_if(rows, [&](Item row) { return std::ranges::binary_search(argument_.rows_sent, row.place); });
    if (rows.empty()) return;
    auto& painter = thread_scratch<RowPainter>(*trace_, *trace_);
    painter.prefetch(rows, argument_.range);
    std::string result = encoder_.encode(rows, [&](TrackId track, Row& row) {
      worker.check();
      painter.paint(track, argument_.range, row);
    });
    result += bytes_of(places_of(rows));
    result += pack(static_cast<std::uint32_t>(rows.size()));
    worker.send(std::move(result));
  }

 private:
  FrameArgument argument_;
  std::shared_ptr<const Trace> trace_;
  RowEncoder encoder_;
};

const WorkKind kFrameRows = WorkKind::of<FrameRows>("frame");

void pass_on_rows(Query& query, std::string result) {
  const auto take_last = [&](std::size_t count) {
    std::vector<std::uint32_t> numbers(count);
    const std::size_t offset = result.size() - count * sizeof(std::uint32_t);
    std::memcpy(numbers.data(), result.data() + offset, result.size() - offset);
    result.resize(offset);
    return numbers;
  };
  const std::vector<std::uint32_t> rows = take_last(take_last(1)[0]);
  query.reply_rows(std::move(result), rows);
}

/// The other ranks are busy with the index, so the front rank draws these itself.
void send_provisional_rows(Query& query, const FrameArgument& argument, const std::vector<TrackId>& tracks,
                           std::uint32_t batch_rows) {
  const Trace& trace = query.trace();
  const RowEncoder encoder(trace, argument);
  const RowSampler sampler{trace.tree(), trace.record_ids(), argument.range};
  const auto began = std::chrono::steady_clock::now();
  std::uint32_t samples = kMostSamples;
  std::size_t painted = 0;
  const auto paint = [&](TrackId track, Row& row) {
    const TrackLayout& layout = trace.layout(track);
    sampler.paint(trace.records(layout), {layout.begin, layout.end}, samples, row);
    // A slow disk gets coarser rows.
    const bool late = std::chrono::steady_clock::now() - began >
                      kProvisionalTime * ++painted / tracks.size() + kProvisionalTime / 10;
    samples = late ? std::max(samples / 2, kFewestSamples) : std::min(samples + 1, kMostSamples);
  };
  std::vector<Item> rows;
  for (std::uint32_t place = 0; place < tracks.size(); ++place) {
    rows.push_back({tracks[place], place});
    if (rows.size() < batch_rows && place + 1 < tracks.size()) continue;

    query.reply_rows(encoder.encode(rows, paint), places_of(rows));
    rows.clear();
  }
}

}  // namespace

void answer(Query& query, const pb::FrameRequest& request) {
  const Trace& trace = query.trace();
  FrameArgument argument{
      trace.store(), cells_for(bounded_window_of(request.window(), trace.manifest().span), request.columns()),
      request.has_depth() ? std::optional(request.depth()) : std::nullopt, query.format(),
      request.allow_palettes() && query.format().compression};
  if (request.rows() == 0) fail(ErrorCode::bad_request, "a frame needs at least one row");
  std::vector<TrackId> selected = selected_tracks(query, request.selection());
  pb::Reply reply;
  pb::FrameHeader& header = *reply.mutable_frame();
  header.set_selected_tracks(static_cast<std::uint32_t>(selected.size()));
  std::vector<TrackId> tracks = tracks_of_rows(trace, std::move(selected), request.rows());
  if (tracks.size() * argument.range.count > kMostCells) {
    fail(ErrorCode::limit, "a frame of {} rows and {} columns has more than {} cells; ask for fewer",
         tracks.size(), argument.range.count, kMostCells);
  }
  header.set_from_ns(argument.range.first << argument.range.level);
  header.set_cell_ns(std::uint64_t{1} << argument.range.level);
  header.set_columns(argument.range.count);
  header.set_rows(static_cast<std::uint32_t>(tracks.size()));
  header.set_exact(!query.served().is_provisional());
  query.reply(reply);

  // The more rows share their palettes, the less those cost.
  const std::uint32_t batch_rows =
      std::clamp(kBatchCells / argument.range.count, 1U, argument.with_palettes ? 256U : 128U);
  if (trace.store().provisional()) return send_provisional_rows(query, argument, tracks, batch_rows);
  for (std::uint32_t row = 0; row < tracks.size(); ++row) {
    if (query.has_row(row)) argument.rows_sent.push_back(row);
  }
  query.executor().run({.kind = kFrameRows,
                        .argument = pack(argument),
                        .items = std::move(tracks),
                        .urgent = true,
                        .first_slice = argument.with_palettes ? batch_rows : std::min(batch_rows, 32U),
                        .longest_slice = batch_rows},
                       [&](std::string result) { pass_on_rows(query, std::move(result)); });
}

}  // namespace rankscope
