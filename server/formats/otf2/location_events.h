#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/json_writer.h"
#include "server/formats/otf2/archive.h"
#include "server/formats/otf2/call_stack.h"
#include "server/formats/otf2/clock.h"
#include "server/formats/otf2/functions.h"
#include "server/formats/otf2/metrics.h"
#include "server/formats/otf2/peers.h"
#include "server/formats/otf2/requests.h"
#include "server/formats/otf2/survey.h"

namespace rankscope::otf2 {

/// What the locations of one process share while it is read.
struct PartState {
  PartState(const Archive& whole, ProcessIndex process, TraceSink& target)
      : archive(whole), sink(target), peers(whole, process, target) {}

  const Archive& archive;
  TraceSink& sink;
  Peers peers;
  Requests requests;
};

/// Passes the events of one location to the sink.
class LocationEvents {
 public:
  /// The place of an event in its process has its position below these bits, and its location's above.
  static constexpr int kPositionBits = 40;

  /// `ordinal` is the location's place in its process. Without a track this is a rehearsal (see Requests),
  /// which tells the sink of no event.
  LocationEvents(PartState& part, const Definitions::Location& location, std::uint64_t ordinal,
                 TrackRef track, std::span<const EventRange> spikes);

  /// Makes `reader` deliver its events here.
  void listen(OTF2_Reader* handle, OTF2_EvtReader* reader);
  /// Throws what a callback could not.
  void check() const { relay_.rethrow(); }
  /// Ends the track, and warns of the problems met.
  void finish(std::string_view file);

 private:
  enum class EventStyle : std::uint8_t { unknown, calls, samples };

  template <auto handler, class... Fields>
  static OTF2_CallbackCode on(OTF2_LocationRef, OTF2_TimeStamp ticks, std::uint64_t position, void* self,
                              OTF2_AttributeList* attributes, Fields... fields);
  void advance(OTF2_TimeStamp ticks, std::uint64_t position);
  bool is_spike(std::uint64_t position);
  bool records(EventStyle kind);
  Posting posting() const { return {now_, first_serial_ + problems_.position()}; }
  ArrowEnd here() const { return {now_, track_, part_.peers.self()}; }
  AttributesRef stored_attributes();

  // One for each kind of event, with its fields.
  void enter(OTF2_RegionRef region);
  void leave(OTF2_RegionRef region);
  void enter_context(OTF2_CallingContextRef context, std::uint32_t unwind_distance);
  void leave_context(OTF2_CallingContextRef context);
  void sample(OTF2_CallingContextRef context, std::uint32_t unwind_distance, OTF2_InterruptGeneratorRef);
  void send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes);
  void start_send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                  std::uint64_t request);
  void receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes);
  void finish_receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes,
                      std::uint64_t request);
  void start_request(std::uint64_t request);
  void forget_request(std::uint64_t request);
  void cancel_request(std::uint64_t request);
  void begin_collective();
  void end_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, std::uint32_t root,
                      std::uint64_t sent, std::uint64_t received);
  void finish_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, std::uint32_t root,
                         std::uint64_t sent, std::uint64_t received, std::uint64_t request);
  void metric(OTF2_MetricRef id, std::uint8_t count, const OTF2_Type* types, const OTF2_MetricValue* values);
  void parameter(OTF2_ParameterRef id, std::uint64_t value);
  void flush_buffer(OTF2_TimeStamp until);
  void switch_measurement(OTF2_MeasurementMode mode);
  void transfer(OTF2_RmaWinRef, std::uint32_t /*peer*/, std::uint64_t /*bytes*/, std::uint64_t /*id*/) {
    problems_.note(Problem::one_sided_transfer);
  }
  void update_remotely(OTF2_RmaWinRef window, std::uint32_t peer, OTF2_RmaAtomicType, std::uint64_t sent,
                       std::uint64_t /*received*/, std::uint64_t id) {
    transfer(window, peer, sent, id);
  }
  void unknown() { problems_.note(Problem::unknown_event); }

  void receive_posted(Posting posted, std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag,
                      std::uint64_t bytes);
  bool is_rehearsal() const { return track_ == TrackRef::none; }

  PartState& part_;
  TraceSink& sink_;
  TrackRef track_;
  std::uint64_t first_serial_;
  std::span<const EventRange> spikes_;
  Clock clock_;
  Time now_ = -kTimeLimit;
  const OTF2_AttributeList* attributes_ = nullptr;
  JsonWriter json_;
  EventStyle style_ = EventStyle::unknown;
  std::optional<Time> collective_begin_;
  Functions functions_;
  CallStack stack_;
  Metrics metrics_;
  Problems problems_;
  ExceptionRelay relay_;
};

}  // namespace rankscope::otf2
