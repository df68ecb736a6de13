#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/staging.h"
#include "server/derive/subtrace.h"
#include "server/import/options.h"
#include "server/import/run_file.h"
#include "server/import/warnings.h"

namespace rankscope {

/// One export under way: what is to be written, and the way to the client.
class Exporting {
 public:
  Exporting(Query& running, Subtrace selected, const ImportOptions& server_options)
      : query(running), trace(running.trace()), subtrace(std::move(selected)), options(server_options) {}

  /// Ends the file before. The only file of an export has no path.
  void begin_file(std::string path);
  /// Waits while the client is behind.
  void write(std::string_view bytes);
  /// Sends all the files in and below `folder`.
  void send_folder(const std::filesystem::path& folder);
  /// Ends the last file, and sends the summary.
  void finish(std::string_view format);

  /// A private folder beside the cache, which lasts as long as this.
  const std::filesystem::path& scratch();
  SortSpace sort_space() { return {scratch(), options.memory_bytes}; }

  /// Call it for each event, so that a cancelled export ends.
  void count_event();
  /// Also reports progress.
  void begin_track(std::size_t done);

  Query& query;
  const Trace& trace;
  const Subtrace subtrace;
  const ImportOptions& options;
  WarningLog warnings;  ///< What the format cannot hold.

 private:
  void send_piece();

  std::optional<std::string> path_;
  std::string piece_;
  std::uint64_t files_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t events_ = 0;
  std::optional<StagingFolder> scratch_;
};

struct ReplayOptions {
  double host_speed = 0;  ///< Flops a second; with 0, computation becomes sleep.
  std::string path_prefix;
};

// The formats.
void export_otf2(Exporting& exporting);
void export_chrome(Exporting& exporting);
void export_replay(Exporting& exporting, const ReplayOptions& options);

}  // namespace rankscope
