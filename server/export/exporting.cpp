#include "server/export/exporting.h"

#include <fstream>
#include <set>

#include "common/arithmetic.h"
#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/import/cache.h"
#include "server/query/table_writer.h"

namespace rankscope {
namespace {

constexpr std::size_t kPieceBytes = 512 << 10;

}  // namespace

void Exporting::begin_file(std::string path) {
  if (path_) send_piece();
  path_ = std::move(path);
  ++files_;
}

void Exporting::write(std::string_view bytes) {
  piece_ += bytes;
  if (piece_.size() >= kPieceBytes) send_piece();
}

void Exporting::send_piece() {
  pb::Reply reply;
  bytes_ += piece_.size();
  reply.mutable_file()->set_path(path_.value());
  reply.mutable_file()->set_data(piece_);
  piece_.clear();
  query.reply(reply);
}

void Exporting::send_folder(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path());
  }
  std::string buffer(kPieceBytes, '\0');
  for (const std::filesystem::path& path : paths) {
    begin_file(path.lexically_relative(folder));
    std::ifstream file(path, std::ios::binary);
    while (file) {
      file.read(buffer.data(), static_cast<std::streamsize>(buffer.size()));
      write(std::string_view(buffer).substr(0, file.gcount()));
    }
    if (!file.eof()) fail_system("read", path.string());
  }
}

void Exporting::finish(std::string_view format) {
  if (path_) send_piece();
  TableWriter summary(query, tables::export_trace::kRecord);
  summary.row(format, files_, bytes_, subtrace.tracks.size());
  summary.finish();
  TableWriter table(query, tables::export_trace::kWarnings);
  for (const Warning& warning : warnings.sorted()) table.row(warning.kind, warning.count, warning.message);
  table.finish();
}

const std::filesystem::path& Exporting::scratch() {
  if (!scratch_) {
    const bool is_cache = trace.manifest().fingerprint != 0;
    scratch_.emplace(is_cache ? std::filesystem::path(trace.store().folder)
                              : cache_folder({trace.store().folder}, "export", options.cache_dir),
                     true);
  }
  return scratch_->path();
}

void Exporting::count_event() {
  constexpr std::uint64_t kCheckPeriod = 1 << 14;
  if (++events_ % kCheckPeriod == 0) query.executor().check();
}

void Exporting::begin_track(std::size_t done) {
  query.executor().progress("exporting", share_of(done, subtrace.tracks.size()));
}

}  // namespace rankscope
