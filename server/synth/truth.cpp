#include "server/synth/truth.h"

#include <nlohmann/json.hpp>

#include "server/synth/output_file.h"

namespace rankscope::synth {
namespace {

using Json = nlohmann::ordered_json;

Json fault_json(const FaultTruth& fault, const Options& options) {
  Json json;
  json["kind"] = kFaultNames[static_cast<std::size_t>(fault.kind)];
  json["process"] = fault.process ? Json(*fault.process) : Json();
  json["function"] = fault.function.empty() ? Json() : Json(fault.function);
  json["from_ns"] = fault.window.begin;
  json["to_ns"] = fault.window.end;
  json["lost_ns"] = fault.lost;
  json["added_ns"] = fault.added;
  if (fault.kind == FaultKind::slow_step) json["step"] = *options.slow_step;
  if (fault.kind == FaultKind::clock_skew) {
    json["offset_ns"] = options.clock_offset;
    json["drift_ppm"] = options.clock_drift_ppm;
  }
  return json;
}

}  // namespace

void write_truth(const Truth& truth, const std::filesystem::path& file) {
  Json json;
  json["open"] = truth.trace;
  json["format"] = kFormatNames[static_cast<std::size_t>(truth.options.format)];
  json["seed"] = truth.options.seed;
  json["ranks"] = truth.options.ranks;
  json["steps"] = truth.options.steps;
  json["events"] = truth.events;
  json["tracks"] = truth.tracks;
  json["slots"] = truth.slots ? Json(*truth.slots) : Json();
  json["messages"] = truth.messages;
  json["message_bytes"] = truth.message_bytes;
  json["collectives"] = truth.collectives;
  json["end_ns"] = truth.end;
  json["faults"] = Json::array();
  for (const FaultTruth& fault : truth.faults) json["faults"].push_back(fault_json(fault, truth.options));
  for (const auto& [name, function] : truth.functions) {
    Json& row = json["functions"][name];
    if (truth.slots) row["calls"] = function.calls;
    row["inclusive_ns"] = function.inclusive;
    row["exclusive_ns"] = function.exclusive;
  }
  OutputFile out(file);
  out.write(json.dump(2) + '\n');
  out.close();
}

}  // namespace rankscope::synth
