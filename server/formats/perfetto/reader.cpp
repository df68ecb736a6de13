#include "server/formats/perfetto/reader.h"

#include <fmt/core.h>

#include <filesystem>

#include "server/formats/input/file_set.h"
#include "server/formats/input/portable.h"
#include "server/formats/perfetto/session.h"
#include "server/formats/perfetto/stripes.h"
#include "server/formats/wire/fields.h"

namespace rankscope::perfetto {
namespace {

bool recognise(InputStream& input, bool /*alone*/) {
  // The service writes compressed packets of up to half of this.
  constexpr std::size_t kHeadBytes = 1 << 20;
  return input.peek(1) == "\n" && starts_with_packets(input.peek(kHeadBytes));
}

void read_sessions(FileState& file) {
  std::size_t count = 0;
  std::optional<Session> session(std::in_place, file, count++);
  const auto unless_damaged = [&](const auto& work) {
    try {
      work();
    } catch (const wire::Malformed&) {
      file.packets.drop("damaged packets were dropped");
    }
  };
  const auto take = [&](const Packet& packet) {
    if (packet.has_config) {
      session->finish();
      session.emplace(file, count++);
    }
    unless_damaged([&] { session->read(packet); });
  };
  if (const auto rest = replay_stripes(file.sink, file.packets, take)) {
    file.packets.resume_at(*rest);
    while (const auto bytes = file.packets.next()) {
      unless_damaged([&] {
        const Packet packet(*bytes);
        file.packets.inflate(packet);
        take(packet);
      });
    }
  }
  session->finish();
}

class PerfettoReader final : public FileSetReader {
 public:
  PerfettoReader() = default;
  explicit PerfettoReader(const FileSet& files) : FileSetReader(files), places_(places_of(files.traces)) {}
  std::string format() const override { return "perfetto"; }
  auto fields() { return std::tuple_cat(file_fields(), std::tie(places_)); }
  Division division(std::size_t /*part*/, std::uint32_t workers) const override {
    return Division::of_passes(workers);
  }
  void digest(std::size_t part, Piece piece, DigestSink& sink) const override {
    digest_stripes(path_of(part), piece, sink);
  }

 private:
  void read_file(std::size_t index, InputStream& input, TraceSink& sink) const override {
    PacketStream packets(input, sink);
    FileState file{sink, packets, places_[index]};
    sink.infer_collectives();
    read_sessions(file);
    sink.describe_recording({input.path(), file.place.rank});
    if (file.activity.empty())
      return sink.warn("no_events", fmt::format("{} holds no track event", input.path()));
    sink.place_part(0, file.activity.earliest());
    file.activity.verdict().report(file.slot_times, input, sink);
    if (file.lacks_real_time && (!file.place.alone || file.sessions_with_events > 1)) {
      sink.warn(
          "separate_clocks",
          fmt::format("a recording does not give the time of day, so its times are taken as they are, and "
                      "need not fit the others' (first in {})",
                      input.path()));
    }
  }

  std::vector<FilePlace> places_;
};

const PortableReader kPortable = PortableReader::of<PerfettoReader>();

}  // namespace

std::unique_ptr<Reader> open(const std::vector<std::string>& paths, const ReadOptions& /*options*/) {
  FileSet files = select_files(paths, recognise);
  if (files.traces.empty()) return nullptr;
  // rocprof-sys joins the files of its ranks, and keeps them.
  set_aside(files, [](const std::filesystem::path& path) { return path.filename() == "merged.proto"; });
  return std::make_unique<PerfettoReader>(files);
}

}  // namespace rankscope::perfetto
