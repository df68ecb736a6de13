#include "server/formats/xplane/stats.h"

#include "server/formats/wire/fields.h"

namespace rankscope::xplane {
namespace {

using Use = StatKind::Use;

constexpr std::pair<std::string_view, Use> kUses[] = {
    {"correlation_id", Use::correlation},
    {"_pt", Use::producer_type},
    {"_p", Use::producer},
    {"_ct", Use::consumer_type},
    {"_c", Use::consumer},
    {"kernel_details", Use::kernel},
    {"memcpy_details", Use::copy},
    {"memset_details", Use::copy},
    {"step_num", Use::step},
    {"allocator_name", Use::allocator},
    {"bytes_allocated", Use::allocated},
    {"hlo_category", Use::category},
};

bool is_shown(const Stat& stat) {
  return stat.kind != nullptr && stat.type != Stat::Type::none && !stat.kind->name.text.starts_with('_');
}

}  // namespace

StatKind::StatKind(std::string_view its_name) : name(its_name) {
  for (const auto& [known, its_use] : kUses) {
    if (its_name == known) use = its_use;
  }
}

Stat decode_stat(std::string_view bytes, const StatKinds& kinds) {
  Stat stat;
  std::uint64_t id = 0;
  for (wire::Fields field(bytes); field.next();) {
    switch (field.tag()) {
      case wire::varint(1):
        id = field.number();
        break;
      case wire::fixed64(2):
        stat = {nullptr, Stat::Type::real, field.number()};
        break;
      case wire::varint(3):
        stat = {nullptr, Stat::Type::natural, field.number()};
        break;
      case wire::varint(4):
        stat = {nullptr, Stat::Type::integer, field.number()};
        break;
      case wire::delimited(5):
        stat = {nullptr, Stat::Type::text, 0, field.bytes()};
        break;
      case wire::varint(7):  // A text that recurs is stored as the name of a kind.
        if (const StatKind* named = kinds.find(field.number()))
          stat = {nullptr, Stat::Type::text, 0, named->name.text, named->name.quoted};
        break;
      default:
        break;
    }
  }
  stat.kind = kinds.find(id);
  return stat;
}

void EventFacts::add(const Stat& stat) {
  if (stat.kind == nullptr || stat.kind->use == Use::none) return;
  const Use use = stat.kind->use;
  is_kernel |= use == Use::kernel;
  is_copy |= use == Use::copy;
  is_step |= use == Use::step;
  if (use == Use::allocator) allocator = stat.text;
  if (use == Use::category) category = stat.text;
  if (!stat.is_integer()) return;
  if (use == Use::correlation) correlation = stat.number;
  if (use == Use::producer_type) producer_type = stat.number;
  if (use == Use::producer) producer = stat.number;
  if (use == Use::consumer_type) consumer_type = stat.number;
  if (use == Use::consumer) consumer = stat.number;
  if (use == Use::allocated) allocated = stat.number;
}

void write_attributes(std::span<const Stat> stats, std::string_view long_name, std::string& json) {
  json.clear();
  if (!long_name.empty()) wire::append_quoted(json = R"({"long_name":)", long_name);
  for (const Stat& stat : stats) {
    if (!is_shown(stat) || json.size() > wire::kMostAttributeBytes) continue;
    json += json.empty() ? '{' : ',';
    (json += stat.kind->name.quoted) += ':';
    if (stat.type == Stat::Type::real) wire::append_real(json, std::bit_cast<double>(stat.number));
    if (stat.type == Stat::Type::natural) wire::append_integer(json, stat.number);
    if (stat.type == Stat::Type::integer) wire::append_integer(json, static_cast<std::int64_t>(stat.number));
    if (stat.type != Stat::Type::text) continue;
    if (stat.quoted.empty()) {
      wire::append_quoted(json, stat.text);
    } else {
      json += stat.quoted;
    }
  }
  if (!json.empty()) json += '}';
}

}  // namespace rankscope::xplane
