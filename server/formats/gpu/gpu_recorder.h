#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/model/sink.h"

/// What all readers of GPU traces need to know: which call launched a kernel, and which collective or message
/// a communication kernel carries out.
namespace rankscope {

/// What a source says of a call or kernel that communicates. All of it may be unknown.
struct CommunicationFacts {
  /// `collective`, `start_send` or `start_receive`, where the source names the operation.
  std::optional<Role> role;
  CollectiveKind kind = CollectiveKind::other;
  std::optional<std::uint64_t> group;  ///< The same number in the files of all its members.
  TextRef group_name = TextRef::none;
  std::optional<std::uint64_t> sequence;
  std::optional<std::uint32_t> peer;  ///< The rank in the job that it sends to or receives from.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;

  /// Takes `role` and `kind` from an operation's name, such as "allreduce", "send" or "_allgather_base".
  void name_operation(std::string_view operation);
};

/// A slot that the reader has also given to the sink.
struct GpuTraceCall {
  TrackRef track = TrackRef::none;
  Interval time;
  FunctionRef function = FunctionRef::none;
  Meaning meaning;
  std::optional<std::uint64_t> correlation;  ///< Shared by a launch and its work, within one process.
};

/// The process that the calls are of, and its place in the job.
struct GpuProcess {
  ProcessRef process = ProcessRef::none;
  bool has_one_group = false;  ///< Every collective of the job has all its ranks.
};

/// Takes the calls of one process in any order. Its tracks must take calls in any order too. It keeps 16
/// bytes for each launch and a record for each call that communicates, until `finish`. Not thread-safe.
class GpuRecorder {
 public:
  explicit GpuRecorder(TraceSink& sink) : sink_(sink) {}

  /// Whether `facts` matter for a call. Reading them may cost time.
  static bool communicates(Meaning meaning) { return involves_other_processes(meaning.role); }

  /// `name` is only looked at where the call communicates.
  void add_host_call(const GpuTraceCall& call, std::string_view name, const CommunicationFacts& facts = {});
  void add_gpu_work(const GpuTraceCall& work, std::string_view name, const CommunicationFacts& facts = {});
  /// Says that no more GPU work follows. From then on, only the launches of kernels that communicate are
  /// kept.
  void end_gpu_work();
  /// Hands the sink the collectives, sends and receives.
  void finish(const GpuProcess& process);

 private:
  enum class Library : std::uint8_t { nccl, gloo, custom, mpi };
  struct Communication {
    GpuTraceCall call;
    CommunicationFacts facts;
    Library library;
  };
  struct Launch {
    std::uint32_t correlation;  ///< Its low bits.
    TrackRef track;
    Time time;
  };

  /// Fills in what a kernel does not say from the calls around its launch.
  void ask_launching_calls(Communication& kernel) const;
  /// What all calls that start an exchange agree on, for a kernel whose launch is unknown.
  CollectiveKind usual_exchange() const;
  void report_collective(const Communication& member, const GpuProcess& process);
  void report_transfer(const Communication& end, const GpuProcess& process, std::uint64_t serial);

  TraceSink& sink_;
  std::vector<Launch> launches_;
  std::optional<std::vector<std::uint64_t>> wanted_launches_;  ///< Their sorted correlation ids.
  std::vector<Communication> requests_;                        ///< Host calls that only queue a kernel.
  std::vector<Communication> carriers_;  ///< The kernels and calls that last as long as the communication.
};

}  // namespace rankscope
