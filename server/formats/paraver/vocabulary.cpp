#include "server/formats/paraver/vocabulary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/json_writer.h"

namespace rankscope::paraver {
namespace {

constexpr std::uint64_t kParallelRegion = 60000001;
constexpr std::uint64_t kOutlinedFunction = 60000018;

struct CallType {
  std::uint64_t type;
  std::optional<Role> role;  ///< Unless the call's name tells more.
  bool is_named_by_type = false;
};

/// Sorted.
constexpr auto kCallTypes = std::to_array<CallType>({
    {40000003, Role::io, true},  // The tracer writes its buffer.
    {40000004, Role::io},
    {50000001, Role::communication},
    {kMpiCollective, Role::communication},
    {50000003, Role::communication},
    {50000004, Role::communication},
    {50000005, Role::io},
    {52000000, Role::communication},  // OpenSHMEM.
    // Outside its outlined function, the thread that opens a region only forks and waits for the join.
    {kParallelRegion, Role::thread_barrier, true},
    {60000002, {}, true},  // Worksharing.
    {60000005, Role::thread_barrier, true},
    {kOutlinedFunction, Role::task},
    {60000019, {}},                          // A user function.
    {60000020, {}},                          // A pthread's function.
    {60000022, Role::thread_barrier, true},  // Taskwait.
    {60000023, Role::task},
    {61000000, {}},  // Calls of pthreads.
    {63000000, {}},  // CUDA's calls, copies and kernels. Until 2021, calls were of the second type.
    {63000001, {}},
    {63000006, Role::kernel},
    {63000019, Role::kernel},
    {63500000, {}},  // The same for HIP.
    {63500001, {}},
    {63500006, Role::kernel},
    {64000000, {}},  // OpenCL, on the host and on a device.
    {64100000, {}},
});

const CallType* find_call_type(std::uint64_t type) {
  const auto found = std::ranges::lower_bound(kCallTypes, type, {}, &CallType::type);
  return found != kCallTypes.end() && found->type == type ? &*found : nullptr;
}

std::optional<Role> role_of_state(std::uint64_t number) {
  switch (number) {
    case 3:
      return Role::receive;
    case 4:
      return Role::send;
    case 5:  // In a barrier of MPI or of threads, or at a lock.
    case 7:  // Forking and joining.
      return Role::lock;
    case 6:
      return Role::poll;
    case 8:
      return Role::batch_completion;
    case 10:
      return Role::start_send;
    case 11:
      return Role::start_receive;
    case 12:
      return Role::io;
    case 13:
      return Role::collective;
    case 16:
      return Role::exchange;
    default:
      return std::nullopt;
  }
}

}  // namespace

Use use_of(std::uint64_t type) {
  switch (type / 1'000'000) {
    case 30:
      return type < 30000200 ? Use::sample : Use::marker;
    case 42:
    case 44:
    case 46:
      return Use::increment;
    case 45:  // The first are what getrusage tells.
      return type < 45000100 ? Use::marker : Use::total;
    case 43:
    case 47:
      return Use::total;
    case 70:
    case 80:
      return type % 1'000'000 <= 100 ? Use::detail : Use::marker;
    default:
      break;
  }
  switch (type) {
    case 40000036:
      return Use::pid;
    case 50100001:
      return Use::bytes_sent;
    case 50100002:
      return Use::bytes_received;
    case 50100003:
      return Use::root;
    case 50100004:
      return Use::communicator;
    case 60000118:
    case 60000119:
    case 60000120:
    case 60000123:
      return Use::detail;
    default:
      return find_call_type(type) != nullptr ? Use::call : Use::marker;
  }
}

bool has_only_states(const Labels& labels) {
  return labels.has_states() &&
         std::ranges::none_of(kCallTypes, [&](const CallType& call) { return labels.has_type(call.type); });
}

FunctionRef Vocabulary::state(std::uint64_t number) {
  const auto [found, is_new] = states_.try_emplace(number);
  if (!is_new) return found->second;
  found->second = sink_.function(labels_.state(number));
  sink_.describe(found->second,
                 {.hints = {.role = role_of_state(number)}, .color = labels_.state_color(number)});
  return found->second;
}

FunctionRef Vocabulary::call(Event event) {
  const auto [found, is_new] = calls_.try_emplace(event);
  if (!is_new) return found->second;
  const CallType& type = *find_call_type(event.type);
  const std::string_view label = labels_.value(event.type, event.value);
  found->second = sink_.function(type.is_named_by_type || label == "Begin" ? labels_.type(event.type)
                                 : label.empty() ? fmt::format("{} {}", labels_.type(event.type), event.value)
                                                 : std::string(label));
  MeaningHints hints;
  (type.role == Role::kernel ? hints.gpu_role : hints.role) = type.role;
  // Without outlined functions, the region is all that stands for its work.
  if (event.type == kParallelRegion && !labels_.has_type(kOutlinedFunction)) hints = {};
  sink_.describe(found->second, {.hints = hints});
  return found->second;
}

TextRef Vocabulary::marker(std::uint64_t type) {
  const auto [found, is_new] = markers_.try_emplace(type);
  if (is_new) found->second = sink_.text(labels_.type(type));
  return found->second;
}

TextRef Vocabulary::communicator(std::uint64_t id) {
  const auto [found, is_new] = communicators_.try_emplace(id);
  if (is_new) found->second = sink_.text(fmt::format("communicator {}", id));
  return found->second;
}

AttributesRef Vocabulary::value_of(Event event) { return attributes({event}, true); }

AttributesRef Vocabulary::details(const std::vector<Event>& events) {
  return events.empty() ? AttributesRef::none : attributes(events, false);
}

AttributesRef Vocabulary::attributes(const std::vector<Event>& events, bool is_marker) {
  key_.assign(reinterpret_cast<const char*>(events.data()), events.size() * sizeof(Event));
  if (is_marker) key_ += 'm';
  if (const auto found = recent_attributes_.find(key_); found != recent_attributes_.end())
    return found->second;
  JsonWriter json;
  json.begin_object();
  for (const auto& [type, value] : events) {
    json.key(is_marker ? "value" : labels_.type(type));
    const std::string_view label = labels_.value(type, value);
    label.empty() ? json.number(static_cast<std::int64_t>(value)) : json.text(label);
  }
  constexpr std::size_t kMostRecent = 1 << 14;
  if (recent_attributes_.size() == kMostRecent) recent_attributes_.clear();
  return recent_attributes_[key_] = sink_.attributes(json.end_object().take());
}

std::string Vocabulary::counter_name(std::uint64_t type) const {
  const std::string label = labels_.type(type);
  return label.substr(0, std::min(label.find(" ["), label.find(" (")));
}

}  // namespace rankscope::paraver
