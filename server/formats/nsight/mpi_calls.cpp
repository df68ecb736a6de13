#include "server/formats/nsight/mpi_calls.h"

#include <fmt/core.h>

#include "common/ascii.h"
#include "server/formats/nsight/communicators.h"
#include "server/formats/nsight/requests.h"
#include "server/model/byte_counting.h"

namespace rankscope::nsight {
namespace {

class MpiReader {
 public:
  explicit MpiReader(Export& file) : file_(file), communicators_(file), requests_(file) {}

  void read_all() {
    read_table("MPI_P2P_EVENTS", {"remoteRank", "size", "tag"}, &MpiReader::read_transfer);
    read_table("MPI_COLLECTIVES_EVENTS", {"rootRank", "size", "recvSize"}, &MpiReader::read_collective);
    read_table("MPI_OTHER_EVENTS", {}, nullptr);
    read_table("MPI_START_WAIT_EVENTS", {}, &MpiReader::read_request_step);
    requests_.finish();
    for (auto& [key, process] : file_.timeline.processes())
      process.ranks_in_job = communicators_.ranks_in_job();
  }

 private:
  enum : std::uint8_t { start, end, tid, name_id, request, communicator_id, first_attribute };
  enum : std::uint8_t { remote_rank = first_attribute, size, tag };
  enum : std::uint8_t { root_rank = first_attribute, sent_size, received_size };

  /// A call has a row for each of its requests, or for each half of an exchange.
  struct Call : MpiCall {
    Process* process = nullptr;
    std::string name;
    Meaning meaning;
    const Communicator* communicator = nullptr;
    int exchange_rows = 0;
    Operation exchange;  ///< Of its first row, as a send.
  };
  using RowReader = void (MpiReader::*)(const Row&, Call&);

  void read_table(std::string_view table, const Columns& attributes, RowReader read_row) {
    Columns columns{"start", "end", "globalTid", "textId", "requestHandle", communicators_.id_column()};
    columns.insert(columns.end(), attributes.begin(), attributes.end());
    Timeline& timeline = file_.timeline;
    std::map<std::int64_t, Call> latest_calls;
    file_.for_each(table, columns, [&](const Row& row) {
      const std::optional<Time> closed = row.integer(end);
      const auto time = timeline.interval(row.integer(start), closed ? closed : row.integer(start));
      if (!time) return;
      const GlobalId id = global_id(row, tid);
      const Function function = timeline.function(file_.strings.find(row.integer(name_id)), SlotKind::call);
      Call& call = latest_calls[id.bits];
      if (call.function != function.ref || call.time != *time) {
        end_exchange(call);
        call.process = &file_.process(id);
        static_cast<MpiCall&>(call) = {timeline.thread(*call.process, id.tid()), function.ref, *time};
        call.name = function.name;
        call.meaning = function.meaning;
        call.communicator =
            communicators_.find(call.process->rank, row.integer(communicator_id), time->begin);
        if (file_.sink.takes(call.track)) timeline.attributes().add_columns(columns, row, first_attribute);
        timeline.add_slot(call.track, {time->begin, closed.value_or(TraceSink::kOpenEnd)}, function);
      }
      if (closed && read_row != nullptr) (this->*read_row)(row, call);
    });
    for (auto& [thread, call] : latest_calls) end_exchange(call);
  }

  ProcessRef process_of_rank(std::optional<std::uint32_t> rank, const Call& call) {
    if (!rank) return ProcessRef::none;
    return file_.sink.shared_process({.rank = rank, .recording = file_.timeline.recording_of(*call.process)});
  }

  void warn_of_unknown_peer(std::string_view reason) {
    file_.sink.warn("unknown_peer",
                    fmt::format("a send or receive is paired with none, since {} (first in {})", reason,
                                file_.database.name()));
  }

  Operation transfer_of(const Row& row, const Call& call, bool sends) {
    // Negative numbers are MPI_PROC_NULL and the wildcards, and differ between MPI libraries.
    if (row.integer(remote_rank).value_or(0) < 0 || row.integer(tag).value_or(0) < 0) {
      file_.sink.warn("no_peer", "a send or receive names no peer or no tag, and is paired with none");
      return {};
    }
    const auto peer = call.communicator != nullptr ? call.communicator->rank_in_job(row.integer(remote_rank))
                                                   : std::nullopt;
    if (!peer) {
      warn_of_unknown_peer("the members of its communicator are not recorded");
      return {};
    }
    Channel channel{call.process->ref, process_of_rank(peer, call), call.communicator->number,
                    row.integer(tag).value_or(0)};
    if (!sends) std::swap(channel.sender, channel.receiver);
    const auto bytes = row.integer(size);
    return {sends ? Operation::Kind::send : Operation::Kind::receive, channel,
            bytes && *bytes >= 0 ? std::optional<std::uint64_t>(*bytes) : std::nullopt};
  }

  void read_transfer(const Row& row, Call& call) {
    if (contains(call.name, "endrecv")) return read_half_of_exchange(row, call);
    const bool sends = contains(call.name, "Send") || contains(call.name, "send");
    if (!sends && !contains(call.name, "Recv") && !contains(call.name, "recv")) return;  // A probe.
    begin_operation(transfer_of(row, call, sends), row, call);
  }

  /// Nothing says which row is the send. That does not matter if both name one peer.
  void read_half_of_exchange(const Row& row, Call& call) {
    const Operation half = transfer_of(row, call, true);
    if (++call.exchange_rows == 1) call.exchange = half;
    Operation send = call.exchange;
    if (call.exchange_rows != 2 || call.meaning.role != Role::exchange ||
        half.kind == Operation::Kind::none || send.kind == Operation::Kind::none ||
        half.channel.receiver != send.channel.receiver)
      return;
    call.exchange_rows = 0;
    send.bytes = std::min(send.bytes, half.bytes);
    requests_.report(send, call, call);
    Operation receive{Operation::Kind::receive, half.channel, send.bytes};
    std::swap(receive.channel.sender, receive.channel.receiver);
    requests_.report(receive, call, call);
  }

  void end_exchange(Call& call) {
    if (std::exchange(call.exchange_rows, 0) > 0)
      warn_of_unknown_peer("the export does not say which peer an MPI_Sendrecv sends to");
  }

  void read_collective(const Row& row, Call& call) {
    Operation operation{Operation::Kind::collective};
    CollectiveCall& share = operation.collective;
    share.kind = call.meaning.collective;
    if (share.kind == CollectiveKind::other) return;  // Such as MPI_File_open.
    share.grouping = Grouping::presumed;
    if (const Communicator* communicator = call.communicator) {
      const bool has_root = awaiting_in(share.kind) == Awaiting::all_for_root ||
                            awaiting_in(share.kind) == Awaiting::root_for_all;
      const auto root = has_root ? row.integer(root_rank) : std::nullopt;
      const auto count = [&](int column) {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(0, row.integer(column).value_or(0)));
      };
      const MemberBytes bytes =
          buffer_bytes(ByteCounting::each_peer, share.kind, communicator->size,
                       root == communicator->own_rank, {count(sent_size), count(received_size)});
      share.communicator = communicator->number;
      share.communicator_name = communicator->name;
      share.root = process_of_rank(communicator->rank_in_job(root), call);
      share.bytes_sent = bytes.sent;
      share.bytes_received = bytes.received;
      // A capture may begin at any time, so the n-th calls of two members need not belong together.
      share.grouping = Grouping::declared;
    }
    begin_operation(operation, row, call);
  }

  void begin_operation(const Operation& operation, const Row& row, const Call& call) {
    const bool is_persistent = call.name.ends_with("_init");
    if (!is_persistent && !call.name.starts_with("MPI_I")) return requests_.report(operation, call, call);
    requests_.add(*call.process, row.integer(request).value_or(0),
                  is_persistent ? Requests::Step::prepare : Requests::Step::post, call, operation);
  }

  void read_request_step(const Row& row, Call& call) {
    const bool starts = call.name.starts_with("MPI_Start");
    const auto handle = row.integer(request);
    if (!handle || !(starts || completes_requests(call.meaning.role))) return;
    const bool ends_all = call.name == "MPI_Wait" || call.name == "MPI_Waitall";
    requests_.add(*call.process, *handle,
                  starts     ? Requests::Step::start
                  : ends_all ? Requests::Step::end
                             : Requests::Step::try_end,
                  call);
  }

  Export& file_;
  Communicators communicators_;
  Requests requests_;
};

}  // namespace

void read_mpi_calls(Export& file) { MpiReader(file).read_all(); }

}  // namespace rankscope::nsight
