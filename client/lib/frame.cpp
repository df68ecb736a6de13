#include "client/lib/frame.h"

#include <algorithm>

#include "client/lib/wire.h"

namespace rankscope::client {
namespace {

constexpr std::uint64_t kMostFrameBytes = std::uint64_t{1} << 30;
constexpr std::uint32_t kMostFrameRows = 1 << 22;

bool runs_fill(std::span<const std::uint32_t> lengths, std::uint32_t columns) {
  std::uint64_t sum = 0;
  bool any_empty = false;
  for (const std::uint32_t length : lengths) {
    sum += length;
    any_empty |= length == 0;
  }
  return sum == columns && !any_empty;
}

void check_lengths(const pb::RowBatch& batch) {
  const auto plane_count = static_cast<std::size_t>(batch.planes_size());
  const auto differs = [&](const std::string& plane) { return plane.size() != batch.planes(0).size(); };
  if (batch.tracks_size() != batch.rows_size() || batch.run_counts_size() != batch.rows_size() ||
      plane_count == 0 || plane_count > Row::kMostPlanes || std::ranges::any_of(batch.planes(), differs)) {
    fail_protocol("the parts of a batch of rows differ in length");
  }
}

/// For each cell or run of a batch with palettes, its place in the planes.
std::vector<std::uint32_t> places_in_planes(const pb::RowBatch& batch, std::uint32_t columns) {
  const auto require = [](bool holds) {
    if (!holds) fail_protocol("the palettes of a batch do not fit its rows");
  };
  const pb::Palettes& palettes = batch.palettes();
  const std::size_t sent = batch.planes(0).size();
  std::vector<std::size_t> starts{0};
  for (const std::uint32_t size : palettes.sizes()) starts.push_back(starts.back() + size);
  require(starts.back() <= sent && static_cast<std::size_t>(palettes.of_columns_size()) == columns);
  std::vector<std::pair<std::size_t, std::size_t>> of_columns;  // Start and size.
  for (const std::uint32_t palette : palettes.of_columns()) {
    require(palette < starts.size() - 1);
    of_columns.emplace_back(starts[palette], starts[palette + 1] - starts[palette]);
  }

  std::string_view picks = palettes.picks();
  std::size_t next = starts.back();
  std::vector<std::uint32_t> places(picks.size() + sent);
  std::uint32_t* place = places.data();
  for (const std::uint32_t runs : batch.run_counts()) {
    if (runs > 0) {
      require(next + runs <= sent);
      for (std::uint32_t run = 0; run < runs; ++run) *place++ = static_cast<std::uint32_t>(next++);
      continue;
    }
    require(columns <= picks.size());
    for (std::uint32_t column = 0; column < columns; ++column) {
      const auto pick = static_cast<std::uint8_t>(picks[column]);
      require(pick <= of_columns[column].second);
      *place++ = static_cast<std::uint32_t>(pick == 0 ? next++ : of_columns[column].first + pick - 1);
    }
    picks.remove_prefix(columns);
  }
  require(next == sent && picks.empty());
  places.resize(place - places.data());
  return places;
}

/// Gives the batch the planes that it would have without palettes.
void resolve_palettes(pb::RowBatch& batch, std::uint32_t columns) {
  const std::vector<std::uint32_t> places = places_in_planes(batch, columns);
  for (std::string& plane : *batch.mutable_planes()) {
    const std::string sent = plane;
    plane.resize(places.size());
    std::ranges::transform(places, plane.data(),
                           [from = sent.data()](std::uint32_t place) { return from[place]; });
  }
}

}  // namespace

void Frame::start(const pb::FrameRequest& request, const pb::FrameHeader& header) {
  // Cells are at most 2^53 ns long, so a window of decades takes this many however few were asked for.
  constexpr std::uint64_t kColumnsOfAllTime = 1025;
  if (header.rows() > std::min(request.rows(), kMostFrameRows) ||
      header.columns() > std::max(std::uint64_t{4} * request.columns() + 4,
                                  header.cell_ns() >> 53 != 0 ? kColumnsOfAllTime : 0)) {
    fail_protocol("a frame is larger than was asked for");
  }
  header_ = header;
  rows_.assign(header.rows(), {});
  batches_used_ = 0;
  bytes_held_ = 0;
}

void Frame::add(std::string_view row_batch) {
  if (batches_used_ == batches_.size()) batches_.emplace_back();
  pb::RowBatch& batch = batches_[batches_used_];
  if (!batch.ParseFromArray(row_batch.data(), static_cast<int>(row_batch.size()))) {
    fail_protocol("rows cannot be parsed");
  }
  if (batch.rows().empty()) return;
  bytes_held_ += row_batch.size() + batch.run_lengths().size() * sizeof(std::uint32_t) +
                 batch.palettes().picks().size() * Row::kMostPlanes;
  if (bytes_held_ > kMostFrameBytes) {
    fail(ErrorCode::limit, "the frame takes more than 1 GiB; ask for fewer rows or columns");
  }
  ++batches_used_;
  check_lengths(batch);
  if (batch.has_palettes()) resolve_palettes(batch, header_.columns());
  add_rows(batch);
}

void Frame::add_rows(const pb::RowBatch& batch) {
  const auto plane_count = static_cast<std::size_t>(batch.planes_size());
  std::span<const std::uint32_t> lengths(batch.run_lengths().data(), batch.run_lengths().size());
  std::size_t offset = 0;
  for (int i = 0; i < batch.rows_size(); ++i) {
    if (batch.rows(i) >= rows_.size() || rows_[batch.rows(i)].plane_count != 0) {
      fail_protocol("a row lies outside its frame or comes twice");
    }
    const std::uint32_t runs = batch.run_counts(i);
    Row row{batch.tracks(i), runs > 0 ? runs : header_.columns(), runs > 0 ? lengths.data() : nullptr,
            plane_count};
    if (row.entries > batch.planes(0).size() - offset || runs > lengths.size() ||
        (runs > 0 && !runs_fill(lengths.first(runs), header_.columns()))) {
      fail_protocol("a row does not fill its frame");
    }
    for (int plane = 0; plane < batch.planes_size(); ++plane) {
      row.planes[plane] = reinterpret_cast<const std::uint8_t*>(batch.planes(plane).data()) + offset;
    }
    offset += row.entries;
    lengths = lengths.subspan(runs);
    rows_[batch.rows(i)] = row;
  }
  if (offset != batch.planes(0).size() || !lengths.empty()) fail_protocol("a batch has cells of no row");
}

void Frame::finish(std::uint64_t wire_bytes) {
  if (std::ranges::any_of(rows_, [](const Row& row) { return row.plane_count == 0; })) {
    fail_protocol("a frame lacks rows");
  }
  wire_bytes_ = wire_bytes;
}

}  // namespace rankscope::client
