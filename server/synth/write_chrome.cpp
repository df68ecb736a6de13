#include <fmt/compile.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "server/synth/output_file.h"
#include "server/synth/schedule.h"
#include "server/synth/training.h"
#include "server/synth/writers.h"

namespace rankscope::synth {
namespace {

constexpr std::string_view kRanksFolder = "ranks";
constexpr Time kBaseTime = 1'727'743'122'000'000'000;
constexpr Time kSinceBase = 4'458'677'009'000'000;
constexpr std::uint32_t kComputeStream = 7;
constexpr std::uint32_t kNcclStream = 20;

/// Kineto writes all events of one section before those of the next.
enum class Section : std::uint8_t { operators, annotations, cuda };

struct KindInFile {
  std::string_view category;
  Section section;
  std::string_view arguments;
};

/// In the order of Operation::Kind.
constexpr std::array<KindInFile, 8> kKindsInFile = {{
    {"user_annotation", Section::annotations, R"("Record function id": 0)"},
    {"user_annotation", Section::annotations, R"("Record function id": 0)"},
    {"cpu_op", Section::operators,
     R"("Record function id": 0, "Concrete Inputs": ["", ""], "Input type": ["float", "float"], )"
     R"("Input Strides": [[4096, 1], [1, 4096]], "Input Dims": [[2048, 4096], [4096, 4096]])"},
    {"cpu_op", Section::operators, R"("Record function id": 0)"},
    {"cuda_runtime", Section::cuda, R"("cbid": 211)"},
    {"kernel", Section::cuda,
     R"("queued": 0, "context": 1, "stream": 7, "registers per thread": 122, "shared memory": 12544, )"
     R"("blocks per SM": 9.481482, "warps per SM": 37.925926, "grid": [32, 32, 1], "block": [128, 1, 1], )"
     R"("est. achieved occupancy %": 25)"},
    {"gpu_memcpy", Section::cuda,
     R"json("context": 1, "stream": 7, "bytes": 4194304, "memory bandwidth (GB/s)": 20.97152)json"},
    {"kernel", Section::cuda,
     R"("queued": 0, "context": 1, "stream": 20, "registers per thread": 96, "shared memory": 87568, )"
     R"("grid": [8, 1, 1], "block": [544, 1, 1], "est. achieved occupancy %": 0)"},
}};

const KindInFile& in_file(const Operation& operation) {
  return kKindsInFile[static_cast<std::size_t>(operation.kind)];
}

/// The ranks of the process group. PyTorch shortens a long list.
std::string rank_list(std::uint32_t ranks) {
  constexpr std::uint32_t kMostListed = 30;
  std::vector<std::uint32_t> listed(std::min(ranks, kMostListed));
  std::iota(listed.begin(), listed.end(), 0);
  return fmt::format("[{}{}]", fmt::join(listed, ", "), ranks > kMostListed ? ", ..." : "");
}

/// One rank's file.
class KinetoFile {
 public:
  KinetoFile(const std::filesystem::path& folder, std::uint32_t rank, const Options& options)
      : out_(folder / fmt::format("rank-{}.pt.trace.json", rank)),
        pid_(40'000 + rank),
        device_(rank % options.ranks_per_host),
        collective_arguments_(fmt::format(
            R"(, "Collective name": "allreduce", "In msg nelems": 67125248, "Out msg nelems": 67125248, )"
            R"("Group size": {}, "dtype": "Float", "In split size": "[]", "Out split size": "[]", )"
            R"("Process Group Name": "0", "Process Group Description": "default_pg", "Process Group Ranks": "{}")",
            options.ranks, rank_list(options.ranks))) {
    out_.write(fmt::format(R"({{
  "schemaVersion": 1,
  "deviceProperties": [{{"id": {0}, "name": "NVIDIA A100-SXM4-40GB", "numSms": 108}}],
  "distributedInfo": {{"backend": "nccl", "rank": {1}, "world_size": {2}, "pg_count": 1}},
  "host_name": "{3}",
  "displayTimeUnit": "ms",
  "baseTimeNanoseconds": {4},
  "traceEvents": [
)",
                           device_, rank, options.ranks, options.host_of(rank), kBaseTime));
  }

  /// Returns the number of events written.
  int add(const Operation& operation, std::uint64_t step) {
    const bool is_nccl = operation.kind == Operation::Kind::nccl_kernel;
    const std::uint32_t pid = operation.is_on_gpu() ? device_ : pid_;
    const std::uint32_t stream = is_nccl ? kNcclStream : kComputeStream;
    const std::uint32_t tid = operation.is_on_gpu() ? stream : pid_;
    text_.clear();
    print(FMT_COMPILE("  {{\n    \"ph\": \"X\", \"cat\": \"{}\", \"name\": \"{}"),
          in_file(operation).category, operation.name);
    if (operation.kind == Operation::Kind::step) print(FMT_COMPILE("{}"), step);
    print(FMT_COMPILE("\", \"pid\": {}, \"tid\": {},\n    "), pid, tid);
    print_microseconds("\"ts\": ", kSinceBase + operation.time.begin);
    print_microseconds(", \"dur\": ", operation.time.length());
    print(FMT_COMPILE(",\n    \"args\": {{\n      \"External id\": {}, {}"), operation.external_id,
          in_file(operation).arguments);
    if (operation.is_on_gpu()) print(FMT_COMPILE(", \"device\": {}"), device_);
    if (operation.correlation != 0) print(FMT_COMPILE(", \"correlation\": {}"), operation.correlation);
    if (is_nccl || operation.kind == Operation::Kind::collective_operator)
      text_.append(collective_arguments_);
    print(FMT_COMPILE("\n    }}\n  }},\n"));
    if (operation.correlation != 0) print_flow(operation, pid, tid);
    out_.write({text_.data(), text_.size()});
    return operation.correlation != 0 ? 2 : 1;
  }

  void close() {
    const auto label = [](std::string_view name, std::uint32_t pid, std::uint32_t tid, std::string_view key,
                          const std::string& value) {
      return fmt::format(
          R"(  {{"name": "{}", "ph": "M", "ts": 0, "pid": {}, "tid": {}, "args": {{"{}": "{}"}}}})", name,
          pid, tid, key, value);
    };
    const std::array labels = {
        label("process_name", pid_, 0, "name", "python3"),
        label("process_labels", pid_, 0, "labels", "CPU"),
        label("thread_name", pid_, pid_, "name", fmt::format("thread {} (python3)", pid_)),
        label("process_name", device_, 0, "name", "python3"),
        label("process_labels", device_, 0, "labels", fmt::format("GPU {}", device_)),
        label("thread_name", device_, kComputeStream, "name", fmt::format("stream {} ", kComputeStream)),
        label("thread_name", device_, kNcclStream, "name", fmt::format("stream {} ", kNcclStream))};
    out_.write(fmt::format("{}\n  ]\n}}\n", fmt::join(labels, ",\n")));
    out_.close();
  }

 private:
  template <class Pattern, class... Fields>
  void print(Pattern pattern, Fields... fields) {
    fmt::format_to(fmt::appender(text_), pattern, fields...);
  }

  void print_microseconds(std::string_view key, Time time) {
    print(FMT_COMPILE("{}{}.{:03}"), key, time / 1000, time % 1000);
  }

  void print_flow(const Operation& operation, std::uint32_t pid, std::uint32_t tid) {
    print(FMT_COMPILE("  {{\n    \"ph\": \"{}\", \"id\": {}, \"pid\": {}, \"tid\": {}, "),
          operation.is_on_gpu() ? 'f' : 's', operation.correlation, pid, tid);
    print_microseconds("\"ts\": ", kSinceBase + operation.time.begin);
    print(FMT_COMPILE(",\n    \"cat\": \"ac2g\", \"name\": \"ac2g\"{}\n  }},\n"),
          operation.is_on_gpu() ? R"(, "bp": "e")" : "");
  }

  OutputFile out_;
  std::uint32_t pid_;
  std::uint32_t device_;
  std::string collective_arguments_;
  fmt::memory_buffer text_;
};

}  // namespace

void write_chrome(const std::filesystem::path& folder, Truth& truth) {
  Training training(truth.options);
  Schedule schedule(training, truth.options, folder);
  std::filesystem::create_directory(folder / kRanksFolder);
  std::unordered_map<std::string_view, FunctionTruth> functions;
  truth.slots = 0;
  for (std::uint32_t rank = 0; rank < truth.options.ranks; ++rank) {
    KinetoFile file(folder / kRanksFolder, rank, truth.options);
    for (const Section section : {Section::operators, Section::annotations, Section::cuda}) {
      schedule.for_each_segment([&](const Segment& step) {
        for (const Operation& operation : training.operations(rank, step)) {
          if (in_file(operation).section != section) continue;
          truth.events += file.add(operation, step.index);
          ++*truth.slots;
          truth.end = std::max(truth.end, operation.time.end);
          if (operation.kind == Operation::Kind::step) continue;  // Each has a name of its own.
          functions[operation.name].add_call(operation.time.length(), operation.in_callees);
        }
      });
    }
    file.close();
  }
  for (const auto& [name, function] : functions) truth.functions[std::string(name)] = function;
  truth.trace = kRanksFolder;
  truth.tracks = 3 * std::uint64_t{truth.options.ranks};
  truth.collectives = truth.options.steps;
  truth.faults = schedule.faults();
}

}  // namespace rankscope::synth
