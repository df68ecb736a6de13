#include "server/formats/otf2/location_events.h"

#include "server/formats/otf2/attributes.h"
#include "server/formats/otf2/flow_event.h"
#include "server/formats/otf2/silent_events.h"

namespace rankscope::otf2 {
namespace {

CounterInfo counter_owner(const PartState& part, const Definitions::Location& location, TrackRef track) {
  if (location.type != OTF2_LOCATION_TYPE_METRIC) return {.process = part.peers.self(), .track = track};
  return {.scope = std::string(part.archive.definitions.text(location.name)), .process = part.peers.self()};
}

}  // namespace

LocationEvents::LocationEvents(PartState& part, const Definitions::Location& location, std::uint64_t ordinal,
                               TrackRef track, std::span<const EventRange> spikes)
    : part_(part),
      sink_(part.sink),
      track_(track),
      first_serial_(ordinal << kPositionBits),
      spikes_(spikes),
      clock_(part.archive.definitions.origin_ticks, part.archive.definitions.ticks_per_second),
      functions_(part.archive.definitions, part.sink),
      stack_(part.archive.definitions),
      metrics_(part.archive.definitions, counter_owner(part, location, track), part.sink) {}

// Small results that pass through memory stall the processor, so each callback is one function.
template <auto handler, class... Fields>
[[gnu::flatten]] OTF2_CallbackCode LocationEvents::on(OTF2_LocationRef /*location*/, OTF2_TimeStamp ticks,
                                                      std::uint64_t position, void* self,
                                                      OTF2_AttributeList* attributes,
                                                      [[maybe_unused]] Fields... fields) {
  auto& events = *static_cast<LocationEvents*>(self);
  events.advance(ticks, position);
  events.attributes_ = attributes;
  if constexpr (std::is_null_pointer_v<decltype(handler)>) {
    return OTF2_CALLBACK_SUCCESS;
  } else {
    return events.relay_.run([&] { (events.*handler)(fields...); });
  }
}

void LocationEvents::listen(OTF2_Reader* handle, OTF2_EvtReader* reader) {
  const Owned<OTF2_EvtReaderCallbacks, OTF2_EvtReaderCallbacks_Delete> owned(OTF2_EvtReaderCallbacks_New());
  auto* table = owned.get();
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(table, on<&LocationEvents::start_send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(table, on<&LocationEvents::forget_request>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(table, on<&LocationEvents::start_request>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(table, on<&LocationEvents::finish_receive>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(table, on<&LocationEvents::cancel_request>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(table, on<&LocationEvents::start_request>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(table,
                                                                   on<&LocationEvents::finish_collective>);
  if (!is_rehearsal()) {
    OTF2_EvtReaderCallbacks_SetEnterCallback(table, on<&LocationEvents::enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(table, on<&LocationEvents::leave>);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(table, on<&LocationEvents::enter_context>);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(table, on<&LocationEvents::leave_context>);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(table, on<&LocationEvents::sample>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(table, on<&LocationEvents::send>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(table, on<&LocationEvents::receive>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(table, on<&LocationEvents::begin_collective>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(table, on<&LocationEvents::end_collective>);
    OTF2_EvtReaderCallbacks_SetMetricCallback(table, on<&LocationEvents::metric>);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(table, on<&LocationEvents::parameter>);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(table, on<&LocationEvents::flush_buffer>);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(table, on<&LocationEvents::switch_measurement>);
    OTF2_EvtReaderCallbacks_SetRmaPutCallback(table, on<&LocationEvents::transfer>);
    OTF2_EvtReaderCallbacks_SetRmaGetCallback(table, on<&LocationEvents::transfer>);
    OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(table, on<&LocationEvents::update_remotely>);
    OTF2_EvtReaderCallbacks_SetUnknownCallback(table, on<&LocationEvents::unknown>);
    with_silent_event_setters([table](auto... set) { (set(table, on<nullptr>), ...); });
  }
  OTF2_Reader_RegisterEvtCallbacks(handle, reader, table, this);
}

void LocationEvents::finish(std::string_view file) {
  part_.requests.end_location();
  if (is_rehearsal()) return;
  if (collective_begin_) problems_.note(Problem::unfinished_collective);
  sink_.close_track(track_, is_valid_time(now_) ? now_ : 0);
  metrics_.finish();
  problems_.report(file, sink_);
}

inline void LocationEvents::advance(OTF2_TimeStamp ticks, std::uint64_t position) {
  problems_.move_to(position);
  const Time time = clock_(ticks);
  if (time < now_ || !is_valid_time(time) || (!spikes_.empty() && is_spike(position))) [[unlikely]] {
    problems_.note(Problem::time_out_of_order);
    if (!is_valid_time(now_)) now_ = 0;
  } else {
    now_ = time;
  }
}

bool LocationEvents::is_spike(std::uint64_t position) {
  while (!spikes_.empty() && spikes_.front().last < position) spikes_ = spikes_.subspan(1);
  return !spikes_.empty() && spikes_.front().first <= position;
}

inline bool LocationEvents::records(EventStyle kind) {
  if (style_ == EventStyle::unknown) style_ = kind;
  if (style_ != kind) problems_.note(Problem::calls_and_samples);
  return style_ == kind;
}

AttributesRef LocationEvents::stored_attributes() {
  if (OTF2_AttributeList_GetNumberOfElements(attributes_) == 0) return AttributesRef::none;
  return sink_.attributes(attributes_to_json(attributes_, part_.archive.definitions, json_));
}

void LocationEvents::enter(OTF2_RegionRef region) {
  if (!records(EventStyle::calls)) return;
  stack_.enter(region);
  sink_.enter(track_, now_, functions_.of_region(region, problems_), stored_attributes());
}

void LocationEvents::leave(OTF2_RegionRef region) {
  for (std::size_t ended = stack_.leave(region, problems_); ended > 0; --ended) sink_.leave(track_, now_);
}

void LocationEvents::enter_context(OTF2_CallingContextRef context, std::uint32_t /*unwind_distance*/) {
  if (records(EventStyle::samples)) sink_.sample(track_, now_, functions_.of_context(context, problems_));
}

void LocationEvents::leave_context(OTF2_CallingContextRef context) {
  if (records(EventStyle::samples)) sink_.sample(track_, now_, functions_.of_parent(context, problems_));
}

void LocationEvents::sample(OTF2_CallingContextRef context, std::uint32_t unwind_distance,
                            OTF2_InterruptGeneratorRef /*generator*/) {
  enter_context(context, unwind_distance);
}

void LocationEvents::send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag,
                          std::uint64_t bytes) {
  const auto channel = part_.peers.channel_to(receiver, communicator, tag, problems_);
  if (channel) sink_.send(*channel, posting(), here(), bytes);
}

void LocationEvents::start_send(std::uint32_t receiver, OTF2_CommRef communicator, std::uint32_t tag,
                                std::uint64_t bytes, std::uint64_t request) {
  part_.requests.start(request, {posting(), true, receiver, communicator, tag});
  if (!is_rehearsal()) send(receiver, communicator, tag, bytes);
}

void LocationEvents::receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag,
                             std::uint64_t bytes) {
  receive_posted(posting(), sender, communicator, tag, bytes);
}

void LocationEvents::finish_receive(std::uint32_t sender, OTF2_CommRef communicator, std::uint32_t tag,
                                    std::uint64_t bytes, std::uint64_t request) {
  const Request* started = part_.requests.finish(request, now_);
  if (!is_rehearsal())
    receive_posted(started ? started->posting : posting(), sender, communicator, tag, bytes);
}

void LocationEvents::receive_posted(Posting posted, std::uint32_t sender, OTF2_CommRef communicator,
                                    std::uint32_t tag, std::uint64_t bytes) {
  const auto back = part_.peers.channel_to(sender, communicator, tag, problems_);
  if (back) sink_.receive({back->receiver, back->sender, back->communicator, tag}, posted, here(), bytes);
}

void LocationEvents::start_request(std::uint64_t request) { part_.requests.start(request, {posting()}); }

void LocationEvents::forget_request(std::uint64_t request) { part_.requests.finish(request, now_); }

void LocationEvents::cancel_request(std::uint64_t request) {
  const Request* started = part_.requests.finish(request, now_);
  if (started == nullptr || !started->is_send || is_rehearsal()) return;
  Problems counted_already;
  const auto channel =
      part_.peers.channel_to(started->receiver, started->communicator, started->tag, counted_already);
  if (channel) sink_.cancel_send(*channel, started->posting);
}

void LocationEvents::begin_collective() {
  if (collective_begin_) problems_.note(Problem::unfinished_collective);
  collective_begin_ = now_;
}

void LocationEvents::end_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                    std::uint32_t root, std::uint64_t sent, std::uint64_t received) {
  const Time begin = std::exchange(collective_begin_, std::nullopt).value_or(now_);
  part_.peers.add_collective(track_, {begin, now_}, operation, communicator, root, {sent, received},
                             problems_);
}

void LocationEvents::finish_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                       std::uint32_t root, std::uint64_t sent, std::uint64_t received,
                                       std::uint64_t request) {
  const Request* started = part_.requests.finish(request, now_);
  if (is_rehearsal()) return;
  const Time begin = started ? started->posting.time : now_;
  part_.peers.add_collective(track_, {begin, now_}, operation, communicator, root, {sent, received},
                             problems_);
}

void LocationEvents::metric(OTF2_MetricRef id, std::uint8_t count, const OTF2_Type* types,
                            const OTF2_MetricValue* values) {
  metrics_.record(now_, id, {types, count}, values, problems_);
}

void LocationEvents::parameter(OTF2_ParameterRef id, std::uint64_t value) {
  const Definitions& definitions = part_.archive.definitions;
  const std::string_view name = definitions.facts(find_in(definitions.parameter_names, id));
  if (!name.starts_with(kFlowParameter)) return;
  const auto flow = read_flow_event(id, value, attributes_);
  const auto to = flow ? part_.peers.end_on(flow->to_rank, flow->to_location, flow->to_time) : std::nullopt;
  if (!flow || !to) return problems_.note(Problem::damaged_flow);
  const auto function = [&](OTF2_RegionRef region) {
    return region == kNone ? FunctionRef::none : functions_.of_region(region, problems_);
  };
  const bool has_label = name.size() > kFlowParameter.size();
  sink_.arrow({here(), flow->from_call, function(flow->from_region)},
              {*to, flow->to_call, function(flow->to_region)}, flow->posted,
              {flow->kind, flow->bytes, flow->tag,
               has_label ? sink_.text(name.substr(kFlowParameter.size() + 1)) : TextRef::none});
}

void LocationEvents::flush_buffer(OTF2_TimeStamp /*until*/) {
  sink_.marker(here(), sink_.text("trace buffer flush"));
}

void LocationEvents::switch_measurement(OTF2_MeasurementMode mode) {
  sink_.marker(here(), sink_.text(mode == OTF2_MEASUREMENT_ON ? "measurement on" : "measurement off"));
}

}  // namespace rankscope::otf2
