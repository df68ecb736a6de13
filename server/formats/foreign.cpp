#include "server/formats/foreign.h"

#include <algorithm>
#include <filesystem>
#include <string_view>

#include "common/error.h"
#include "common/text.h"
#include "server/formats/database/database_reader.h"
#include "server/formats/input/candidates.h"
#include "server/formats/input/input_stream.h"

namespace rankscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kOurFormats =
    "an HPCToolkit, OTF2, Chrome JSON, Perfetto, XPlane, Paje, Paraver, MPE, Nsight Systems or rocprof trace";

/// The start of a file, decompressed.
struct FileHead {
  std::string_view bytes;
  std::string_view path;

  bool has(std::string_view text, std::size_t within) const {
    return bytes.substr(0, within).find(text) != std::string_view::npos;
  }
  bool is_tar() const { return bytes.size() > 262 && bytes.substr(257, 5) == "ustar"; }
};

/// OTF's master file lists the processes of each stream, as in "1:1,2".
bool is_stream_list(std::string_view bytes) {
  return bytes.find(':') < bytes.find('\n') &&
         bytes.find_first_not_of("0123456789abcdef:,\r\n") == bytes.npos;
}

struct ForeignFormat {
  std::string_view magic;                      ///< Its first bytes, if they are fixed.
  bool (*matches)(const FileHead&) = nullptr;  ///< Otherwise.
  std::string_view name;
  std::string_view advice;
};

const ForeignFormat kForeignFormats[] = {
    {"",
     [](const FileHead& head) { return head.path.ends_with(".nsys-rep") || head.path.ends_with(".qdrep"); },
     "named as an Nsight Systems report but begins as another kind of file",
     "if it is whole, open the result of 'nsys export --type sqlite'"},
    {"NVR\0"sv, nullptr, "an Nsight Compute report", "it holds the metrics of kernels, not a timeline"},
    {"",
     [](const FileHead& head) { return head.has("Correlation_Id", 512) && head.has("Start_Timestamp", 512); },
     "a CSV file of rocprofv3", "record the run with '--output-format rocpd'"},
    {"DEFAULT_OPTIONS", nullptr, "a list of Paraver's labels", "open the .prv file beside it"},
    {"", [](const FileHead& head) { return is_stream_list(head.bytes); }, "an OTF1 (VampirTrace) trace",
     "convert it with Akypuera's otf2paje, or record the run again with Score-P"},
    {"",
     [](const FileHead& head) {
       return head.has(" dynamic_trace_events", 40) || head.path.ends_with(".trc");
     },
     "part of a TAU trace",
     "run tau_treemerge.pl and 'tau_trace2json tau.trc tau.edf -chrome -o trace.json', or record with "
     "TAU_TRACE_FORMAT=otf2"},
    {"", [](const FileHead& head) { return head.has(" templated_functions", 40); }, "a TAU profile",
     "record a trace with TAU_TRACE=1 TAU_TRACE_FORMAT=otf2"},
    {"", [](const FileHead& head) { return head.is_tar() && head.path.ends_with(".cubex"); },
     "a Cube profile", "record a trace with SCOREP_ENABLE_TRACING=true"},
    {"PERFILE2", nullptr, "a Linux perf recording",
     "record the run with HPCToolkit's 'hpcrun -t' for a sampled trace"},
    {"", [](const FileHead& head) { return head.is_tar(); }, "a tar archive",
     "unpack it with 'tar xf' first"},
    {"PK\x03\x04", nullptr, "a zip archive", "unpack it with unzip first"},
    {"7z\xbc\xaf", nullptr, "a 7-Zip archive", "unpack it with '7z x' first"},
    {"\xfd"
     "7zXZ",
     nullptr, "compressed with xz", "run unxz first; gzip and zstd need no unpacking"},
    {"BZh", nullptr, "compressed with bzip2", "run bunzip2 first; gzip and zstd need no unpacking"},
    {"\x04\x22\x4d\x18", nullptr, "compressed with lz4", "run unlz4 first; gzip and zstd need no unpacking"},
    {"version https://git-lfs", nullptr, "a Git LFS pointer", "fetch the trace itself with 'git lfs pull'"},
};

constexpr std::size_t kHeadBytes = 4096;

void refuse_if_foreign(const std::string& path) {
  InputStream input(path);
  if (database::starts_as_sqlite(input)) database::refuse_database(input);
  const FileHead head{input.peek(kHeadBytes), path};
  for (const ForeignFormat& format : kForeignFormats) {
    if (format.matches != nullptr ? format.matches(head) : head.bytes.starts_with(format.magic)) {
      fail(ErrorCode::unsupported, "{} is {}, which rankscope does not read; {}", path, format.name,
           format.advice);
    }
  }
}

[[noreturn]] void refuse_file(const std::string& path) {
  InputStream input(path, InputStream::Content::text);
  const std::string head(input.peek(kHeadBytes));
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  const bool json = first != std::string::npos && (head[first] == '{' || head[first] == '[');
  if (json) input.skip(UINT64_MAX);
  if (!input.damage().empty()) {
    fail(ErrorCode::corrupt, "{} of {}, before any event; copy the file again", input.damage(), path);
  }
  if (first == std::string::npos && head.size() < kHeadBytes) {
    fail(ErrorCode::corrupt, "{} is empty; the program may have ended before it wrote its trace", path);
  }
  if (json) {
    fail(ErrorCode::unsupported,
         "{} looks like JSON, but is no Chrome trace or is cut: up to its end at byte {} it has neither "
         "\"traceEvents\" nor an array of events with \"ph\"",
         path, input.offset());
  }
  fail(ErrorCode::unsupported, "{} is in no format that rankscope reads: at byte 0 it has '{}'; give it {}",
       path, printable(head.substr(0, 16)), kOurFormats);
}

}  // namespace

void explain_refusal(const std::vector<std::string>& paths) {
  const std::vector<Candidate> files = candidate_files(paths);
  for (const Candidate& file : files) refuse_if_foreign(file.path);
  if (files.size() == 1 && files[0].named) refuse_file(files[0].path);
  if (paths.size() > 1) {
    fail(ErrorCode::unsupported, "neither {} nor any other path given is {}", paths[0], kOurFormats);
  }
  if (std::filesystem::is_empty(paths[0])) fail(ErrorCode::not_found, "the folder {} is empty", paths[0]);
  fail(ErrorCode::unsupported, "the folder {} holds nothing that is {}", paths[0], kOurFormats);
}

}  // namespace rankscope
