// The parsers of traces. An input is a file, or the files of a folder.
#include <fmt/core.h>

#include "common/error.h"
#include "proto/rankscope.pb.h"
#include "server/formats/registry.h"
#include "server/synth/synth.h"
#include "tests/fuzz/checking_sink.h"
#include "tests/fuzz/questions.h"
#include "tests/server/formats/database/database_writer.h"
#include "tests/server/formats/hpctoolkit/database_writer.h"
#include "tests/server/formats/mpe/log_writers.h"
#include "tests/server/formats/nsight/exports.h"
#include "tests/server/formats/paraver/runs.h"
#include "tests/server/formats/perfetto/packet_writer.h"
#include "tests/server/formats/rocprof/databases.h"
#include "tests/server/formats/xplane/plane_writer.h"
#include "tests/support/encodings.h"
#include "tests/support/scratch.h"

namespace rankscope::fuzz {
namespace {

/// A whole import costs as much as many parses, so only one input in this many gets one.
constexpr std::size_t kParsesPerImport = 32;
/// Comes before each file of a folder, and is followed by its name and a newline.
constexpr std::string_view kFileMark = "\n=FILE=";

/// What the synthetic runs lack.
constexpr std::string_view kRareJsonEvents = R"({"displayTimeUnit":"ns","traceEvents":[
{"ph":"M","name":"thread_name","pid":1,"tid":"a","args":{"name":"\u00e9\ud83d\ude00"}},
{"ph":"M","name":"process_sort_index","pid":1,"args":{"sort_index":-3}},
{"ph":"B","name":"f","pid":1,"tid":"a","ts":1.5e0,"args":{"x":[1,{"y":null}],"z":NaN}},
{"ph":"X","name":"g","pid":1,"tid":"a","ts":"2","dur":4611686018427387,"bind_id":"0x1","flow_out":true},
{"ph":"s","name":"l","cat":"c","id":1,"pid":1,"tid":"a","ts":2},
{"ph":"t","name":"l","cat":"c","id":1,"pid":1,"tid":"a","ts":3},
{"ph":"f","name":"l","cat":"c","id":1,"bp":"e","pid":1,"tid":"a","ts":4},
{"ph":"b","name":"h","cat":"c","id2":{"local":"0x2"},"pid":2,"ts":-4611686018427387},
{"ph":"n","name":"h","cat":"c","id2":{"local":"0x2"},"pid":2,"ts":4},
{"ph":"e","name":"h","cat":"c","id2":{"local":"0x2"},"pid":2,"ts":9223372036854775},
{"ph":"C","name":"k","pid":1,"ts":5,"args":{"a":1e308,"b":-2}},
{"ph":"i","name":"m","s":"g","ts":6},{"ph":"E","pid":1,"tid":"a","ts":7}]})";

constexpr std::string_view kRarePajeEvents = R"(%EventDef PajeDefineContainerType 0
% Name string
% Type string
%EndEventDef
%EventDef PajeDefineVariableType 1
% Name string
% Type string
% Color color
%EndEventDef
%EventDef PajeDefineStateType 2
% Name string
% Type string
%EndEventDef
%EventDef PajeCreateContainer 3
% Time date
% Name string
% Type string
% Container string
%EndEventDef
%EventDef PajeAddVariable 4
% Time date
% Type string
% Container string
% Value double
%EndEventDef
%EventDef PajeSetState 5
% Time date
% Type string
% Container string
% Value string
%EndEventDef
0 H 0
1 load H "1 0.5 0"
2 S H
3 0 a H 0
3 0 "b 1" H a
4 1e-3 load a 1e308
5 -4611686018.4 S a run
5 4611686018.4 S a wait
)";

/// The import may refuse a trace, but a store that it has made must be sound.
void import_and_ask(const std::string& path, std::size_t share) {
  testing::LocalServer server({path});
  pb::Request request;
  request.mutable_info();
  server.ask(request);
  try {
    ask_share(server, share);
  } catch (const Error& error) {
    fail(ErrorCode::internal, "{}", error.what());
  }
}

void read_trace(const std::string& path, std::string_view input) {
  const auto reader = open_reader({path}, {});
  const std::size_t parts = reader->part_sizes().size();
  for (std::size_t part = 0; part < parts; ++part) {
    CheckingSink sink;
    reader->read(part, sink);
  }
  const std::size_t hash = std::hash<std::string_view>()(input);
  if (hash % kParsesPerImport == 0) import_and_ask(path, hash / kParsesPerImport);
}

void read_input(std::string_view input) {
  const testing::ScratchFolder folder;
  if (!input.starts_with(kFileMark)) return read_trace(folder.write("trace", input), input);
  for (std::string_view rest = input; rest.starts_with(kFileMark);) {
    rest.remove_prefix(kFileMark.size());
    const std::string_view file = rest.substr(0, rest.find(kFileMark));
    rest.remove_prefix(file.size());
    const std::size_t name_end = file.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_");
    if (name_end > 0 && name_end < 100 && file[0] != '.')
      folder.write(file.substr(0, name_end), file.substr(name_end + 1));
  }
  read_trace(folder.path(), input);
}

Seeds database_seeds() {
  namespace writer = hpctoolkit::writer;
  const writer::Run run = writer::hybrid_run();
  Seeds seeds;
  for (const writer::Files& files : {writer::v4(run), writer::interim(run), writer::merged(run),
                                     writer::loose(run), writer::merged(run, {true, true})}) {
    std::string& seed = seeds.emplace_back();
    for (const auto& [name, bytes] : files) seed += fmt::format("{}{}\n{}", kFileMark, name, bytes);
  }
  return seeds;
}

/// The start of a synthetic trace, in the folder or file `name`, and `rare`, also in every ordinary form.
Seeds text_seeds(synth::Format format, const std::string& name, std::string_view rare) {
  constexpr std::size_t kLongestSeed = 12'000;
  const testing::ScratchFolder folder;
  synth::synthesise(folder.path(), {.format = format, .ranks = 2, .steps = 1});
  std::filesystem::path file = folder.path() / name;
  if (std::filesystem::is_directory(file)) file = *std::filesystem::directory_iterator(file);
  Seeds seeds{testing::contents_of(file).substr(0, kLongestSeed), std::string(rare)};
  for (const auto& [form, bytes] : testing::ordinary_forms(rare)) seeds.push_back(bytes);
  return seeds;
}

Seeds json_seeds() {
  Seeds seeds = text_seeds(synth::Format::chrome, "ranks", kRareJsonEvents);
  std::string& folder = seeds.emplace_back();
  for (const int rank : {0, 1}) {
    folder += fmt::format(R"({0}{1}.json
{{"baseTimeNanoseconds":{1}700000000000000000,"distributedInfo":{{"rank":{1}}},"traceEvents":[
{{"ph":"X","cat":"kernel","name":"ncclKernel_AllReduce","pid":0,"tid":7,"ts":{1},"dur":9,
"args":{{"Collective name":"allreduce","Process Group Name":"0","In msg nelems":8,"dtype":"Float"}}}},
{2})",
                          kFileMark, rank, kRareJsonEvents.substr(kRareJsonEvents.find('\n')));
  }
  return seeds;
}

Seeds slog1_seeds() {
  return {mpe::writer::exchange_slog1().bytes(), mpe::writer::exchange_slog1(7).bytes(100)};
}

Seeds slog2_seeds() {
  return {mpe::writer::exchange_slog2().bytes(), mpe::writer::exchange_slog2(5).bytes()};
}

Seeds paje_seeds() { return text_seeds(synth::Format::paje, "smpi.trace", kRarePajeEvents); }

Seeds clog2_seeds() {
  mpe::writer::Clog2 log = mpe::writer::exchange_clog2();
  log.define_event(900, "note", "a=%d b=%E c=%s").event(41, {}, 900, "\1\2\3\4abcdefgh").host(0, "node");
  return {mpe::writer::exchange_clog2().bytes(), log.bytes()};
}

Seeds nsight_seeds() {
  using namespace nsight::writer;
  return {database::bytes_of(kTables + kCudaRun), database::bytes_of(kTables + nccl_run()),
          database::bytes_of(kTables + mpi_rank(0) + mpi_rank(1))};
}

Seeds rocprof_seeds() {
  using namespace rocprof::writer;
  return {database::bytes_of(rocpd_3()), database::bytes_of(rocpd_4()), database::bytes_of(kRpd)};
}

Seeds perfetto_seeds() {
  namespace writer = perfetto::writer;
  return {writer::rocm_run(), writer::rocm_run() + writer::rocm_run(8), writer::browser_run(),
          writer::packet(testing::Proto().text(50, testing::zlib_packed(writer::browser_run())))};
}

Seeds xplane_seeds() {
  namespace writer = xplane::writer;
  return {writer::gpu_run(), writer::tpu_run(), testing::gzipped(writer::gpu_run()),
          fmt::format("{0}a\n{1}{0}b\n{2}", kFileMark, writer::gpu_run(), writer::tpu_run())};
}

Seeds paraver_seeds() {
  namespace writer = paraver::writer;
  Seeds seeds{writer::kMpiRun, testing::gzipped(writer::kOpenMpRun)};
  for (const std::string& run : {writer::kMpiRun, writer::kOpenMpRun, writer::kGpuRun}) {
    seeds.push_back(fmt::format("{0}a.prv\n{1}{0}a.pcf\n{2}{0}a.row\n{3}", kFileMark, run, writer::kLabels,
                                run == writer::kGpuRun ? writer::kGpuRows : writer::kRows));
  }
  return seeds;
}

}  // namespace

std::vector<Target> reader_targets() {
  return {{"hpctoolkit", database_seeds, read_input}, {"json", json_seeds, read_input},
          {"paje", paje_seeds, read_input},           {"clog2", clog2_seeds, read_input},
          {"slog1", slog1_seeds, read_input},         {"slog2", slog2_seeds, read_input},
          {"nsight", nsight_seeds, read_input},       {"rocprof", rocprof_seeds, read_input},
          {"perfetto", perfetto_seeds, read_input},   {"xplane", xplane_seeds, read_input},
          {"paraver", paraver_seeds, read_input}};
}

}  // namespace rankscope::fuzz
