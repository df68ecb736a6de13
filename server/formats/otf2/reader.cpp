#include "server/formats/otf2/reader.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "server/formats/facts/facts.h"
#include "server/formats/input/portable.h"
#include "server/formats/otf2/archive.h"
#include "server/formats/otf2/process_reader.h"

namespace rankscope::otf2 {
namespace {

/// Opening a location costs about what reading this many bytes of events does.
constexpr std::uint64_t kBytesPerLocation = 16 << 10;

/// A part is a process, since request ids and the order of messages belong to it.
class ArchiveReader final : public Reader {
 public:
  explicit ArchiveReader(Anchor anchor = {}) : anchor_(std::move(anchor)) {}

  std::string format() const override { return "otf2"; }
  auto fields() { return std::tie(anchor_, sizes_); }
  bool can_preview(std::size_t /*part*/) const override { return !anchor_.uses_sion; }

  std::vector<std::string> source_files() const override {
    std::vector<std::string> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(anchor_.folder, ignored)) {
      const std::string& path = entry.path().native();
      if (anchor_.uses_sion || path.ends_with(".evt") || path.ends_with(".def")) files.push_back(path);
    }
    std::ranges::sort(files);
    files.insert(files.begin(), {anchor_.path, anchor_.global_definitions()});
    return files;
  }

  std::vector<std::uint64_t> part_sizes() override {
    archive_ = std::make_unique<Archive>(anchor_);
    if (!sizes_.empty()) return sizes_;  // The front rank has looked at the files.
    bool has_events = anchor_.uses_sion;
    for (const Process& process : archive_->topology.processes()) {
      std::uint64_t& size = sizes_.emplace_back();
      for (const auto& location : process.locations) {
        std::error_code missing;
        const auto bytes = std::filesystem::file_size(anchor_.events_of(location.id), missing);
        size += kBytesPerLocation + (missing ? 0 : bytes);
        has_events |= !missing;
      }
    }
    if (!has_events && !sizes_.empty()) {
      fail(ErrorCode::not_found, "the event files of {} are missing; copy the folder {} along with it",
           anchor_.path, anchor_.folder);
    }
    return sizes_;
  }

  /// The shares are dealt by a survey of the files, which cannot be made within a SION container.
  Division division(std::size_t part, std::uint32_t workers) const override {
    if (anchor_.uses_sion) return {};
    return Division::dealt_by_reader(workers, archive_->topology.processes()[part].locations.size());
  }

  void read(std::size_t part, TraceSink& sink) const override {
    const std::string& damage = archive_->definitions.damage;
    const bool is_first = part == 0 && sink.own_share().number == 0;
    if (is_first && !damage.empty()) {
      sink.warn("damaged_definitions",
                damage + "; the names, tracks and messages that it defines later are lost");
    }
    read_process(*archive_, part, sink);
    const Definitions& all = archive_->definitions;
    if (TraceFacts facts; is_first && read_facts(all.facts(&all.system_property), facts)) facts.report(sink);
  }

 private:
  Anchor anchor_;
  std::vector<std::uint64_t> sizes_;
  std::unique_ptr<const Archive> archive_;
};

const PortableReader kPortable = PortableReader::of<ArchiveReader>();

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  auto anchor = find_anchor(paths);
  return anchor ? std::make_unique<ArchiveReader>(std::move(*anchor)) : nullptr;
}

}  // namespace rankscope::otf2
