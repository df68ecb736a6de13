#include "server/formats/nsight/nccl_payloads.h"

#include <fmt/core.h>

namespace rankscope::nsight {
namespace {

/// Little-endian. Absent unless all of it lies in `bytes`.
std::optional<std::uint64_t> payload_field(std::string_view bytes, std::optional<std::uint64_t> offset,
                                           std::size_t size) {
  if (!offset || *offset > bytes.size() || size > bytes.size() - *offset) return std::nullopt;
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<unsigned char>(bytes[*offset + size]);
  return value;
}

}  // namespace

NcclPayloads::NcclPayloads(TraceDatabase& database, TraceSink& sink) : sink_(sink) {
  database.for_each("NVTX_PAYLOAD_SCHEMA_ENTRIES", {"domainId", "schemaId", "name", "offset"},
                    [&](const Row& row) {
                      Layout& layout = layouts_[{row.integer(0).value_or(0), row.integer(1).value_or(0)}];
                      const std::string_view name = row.text(2);
                      const std::uint64_t offset = row.integer(3).value_or(0);
                      if (name == "NCCL communicator ID") layout.communicator = offset;
                      if (name == "Message size [bytes]") layout.bytes = offset;
                      if (name == "No. of ranks") layout.members = offset;
                    });
}

CommunicationFacts NcclPayloads::decode(const Function& function, std::string_view blob,
                                        database::AttributeList& attributes) {
  // A blob begins with four words: the domain, the schema, and the payload's size and offset.
  const auto word = [&](std::uint64_t number) {
    return payload_field(blob, 8 * number, 8).value_or(UINT64_MAX);
  };
  const auto layout = layouts_.find({word(0), word(1)});
  if (layout == layouts_.end() || word(3) > blob.size()) return {};
  const std::string_view payload = blob.substr(word(3), word(2));
  CommunicationFacts facts{.kind = function.meaning.collective,
                           .group = payload_field(payload, layout->second.communicator, 8)};
  std::uint64_t members = 0;
  if (facts.group) {
    const std::string name = fmt::format("nccl {:016x}", *facts.group);
    attributes.add("communicator", name);
    facts.group_name = sink_.text(name);
    if (const auto count = payload_field(payload, layout->second.members, 4)) members_[*facts.group] = *count;
    members = members_[*facts.group];
  }
  const auto bytes = payload_field(payload, layout->second.bytes, 8);
  if (bytes) attributes.add("bytes", static_cast<std::int64_t>(*bytes));
  if (facts.kind == CollectiveKind::other) return {};
  facts.role = Role::collective;
  // The size is that of one member's block.
  using enum CollectiveKind;
  const bool sends_all = facts.kind == reduce_scatter || facts.kind == alltoall;
  const bool receives_all = facts.kind == allgather || facts.kind == alltoall;
  facts.bytes_sent = bytes.value_or(0) * (sends_all ? members : 1);
  facts.bytes_received = bytes.value_or(0) * (receives_all ? members : 1);
  return facts;
}

CommunicationFacts NcclPayloads::facts_of(TrackRef track, const Function& function, std::string_view blob,
                                          database::AttributeList& attributes) {
  if (!function.name.starts_with("nccl")) return {};
  Group& group = groups_[track];
  if (function.name == "ncclGroupStart") {
    if (group.depth++ == 0) group.facts.reset();
    return {};
  }
  if (function.name == "ncclGroupEnd") {
    const bool launches = group.depth > 0 && --group.depth == 0;
    return launches ? group.facts.value_or(CommunicationFacts()) : CommunicationFacts();
  }
  const CommunicationFacts facts = decode(function, blob, attributes);
  const bool is_operation = facts.role || function.name == "ncclSend" || function.name == "ncclRecv";
  if (group.depth == 0 || !is_operation) return facts;
  if (!group.facts) {
    group.facts = facts;
  } else if (group.facts->kind == facts.kind && group.facts->group == facts.group) {
    // NCCL may fuse these into one kernel or split them over several, so no kernel's share is known.
    group.facts->bytes_sent = group.facts->bytes_received = 0;
  } else {
    group.facts = CommunicationFacts();
  }
  return facts;
}

}  // namespace rankscope::nsight
