#include "server/formats/xplane/survey.h"

#include <algorithm>

#include "common/text.h"

namespace rankscope::xplane {
namespace {

using wire::delimited;
using wire::FieldHead;
using wire::varint;

/// Keeps a stat unless it holds bytes, such as a compiled program.
void keep_stat(Walker& walker, Extent extent, std::vector<std::string>& stats) {
  if (extent.size() > Walker::kMostTakenBytes) return;
  const std::string_view stat = walker.take(extent);
  if (!wire::is_message(stat)) throw Damage{extent.begin};
  static const StatKinds kNoKinds;
  if (decode_stat(stat, kNoKinds).type != Stat::Type::none) stats.emplace_back(stat);
}

Extent beginning_of(Extent line, double fraction) {
  constexpr std::uint64_t kHeadBytes = 4096;  // Its name and time come first.
  if (fraction == 1) return line;
  const auto bytes = static_cast<std::uint64_t>(fraction * static_cast<double>(line.size()));
  return {line.begin, line.begin + std::min(line.size(), kHeadBytes + bytes)};
}

void survey_line(Walker& walker, Extent extent, Plane& plane) {
  Line line{extent};
  bool has_events = false;
  try {
    walker.walk(extent, [&](const FieldHead& field, Extent content) {
      if (field.tag == varint(1)) line.id = static_cast<std::int64_t>(field.number);
      if (field.tag == delimited(2)) line.name = walker.take(content);
      if (field.tag == varint(3)) line.timestamp = static_cast<Time>(field.number);
      if (field.tag == delimited(4)) has_events = true;
      if (field.tag == delimited(11)) line.display_name = walker.take(content);
    });
  } catch (const Damage&) {
    has_events = true;  // Reading them meets the damage again, and reports it.
  }
  if (has_events) plane.lines.push_back(std::move(line));
}

/// An entry of the table of event kinds, or of stat kinds, whose fields agree as far as we read them.
std::pair<std::uint64_t, EventKind> survey_kind(Walker& walker, Extent entry) {
  std::uint64_t id = 0;
  EventKind kind;
  walker.walk(entry, [&](const FieldHead& half, Extent value) {
    if (half.tag == varint(1)) id = half.number;
    if (half.tag != delimited(2)) return;
    walker.walk(value, [&](const FieldHead& field, Extent content) {
      if (field.tag == delimited(2)) kind.name = walker.take(content);
      if (field.tag == delimited(4)) kind.display_name = walker.take(content);
      if (field.tag == delimited(5)) keep_stat(walker, content, kind.stats);
    });
  });
  return {id, std::move(kind)};
}

void survey_field(Walker& walker, const FieldHead& field, Extent content, double fraction, Plane& plane) {
  if (field.tag == delimited(2)) plane.name = walker.take(content);
  if (field.tag == delimited(3)) survey_line(walker, beginning_of(content, fraction), plane);
  if (field.tag == delimited(4)) plane.event_kinds.insert(survey_kind(walker, content));
  if (field.tag == delimited(6)) keep_stat(walker, content, plane.stats);
  if (field.tag != delimited(5)) return;
  const auto [id, kind] = survey_kind(walker, content);
  if (plane.stat_kinds.find(id) == nullptr) plane.stat_kinds.set(id, StatKind(kind.name));
}

}  // namespace

std::optional<std::string_view> name_of_plane(std::string_view start) {
  auto head = wire::head_of(start);
  if (head && head->tag == varint(1)) {
    start.remove_prefix(head->size);
    head = wire::head_of(start);
  }
  if (!head || head->tag != delimited(2) || head->number > start.size() - head->size) return std::nullopt;
  const std::string_view name = start.substr(head->size, head->number);
  const auto next = wire::head_of(start.substr(head->size + head->number));
  const bool goes_on_as_plane =
      !next || (wire::is_delimited(next->tag) && next->tag >= delimited(3) && next->tag <= delimited(6));
  return goes_on_as_plane && !name.empty() && is_printable_ascii(name) ? std::optional(name) : std::nullopt;
}

Outline outline_of(Walker& walker) {
  constexpr std::size_t kMostMessages = 4;
  constexpr std::size_t kMostMessageBytes = 400;
  constexpr std::uint64_t kNameWithin = 256;
  Outline outline;
  const auto add_plane = [&](Extent plane) {
    const auto name = name_of_plane(walker.input().peek(std::min(plane.size(), kNameWithin)));
    if (name == "Task Environment") {
      outline.start = survey(walker, plane).integer_stat("profile_start_time");
      if (outline.start && (*outline.start <= 0 || !is_valid_time(*outline.start))) outline.start.reset();
    } else if (name != "/host:metadata" && plane.size() > 0) {
      outline.planes.push_back(plane);
    }
  };
  try {
    walker.walk({0, UINT64_MAX}, [&](const FieldHead& field, Extent content) {
      if (field.tag == delimited(1)) add_plane(content);
      if (field.tag == delimited(4) && outline.host.empty()) outline.host = walker.take(content);
      if ((field.tag == delimited(2) || field.tag == delimited(3)) &&
          ++outline.message_count <= kMostMessages)
        outline.messages.emplace_back(walker.take(content).substr(0, kMostMessageBytes));
    });
  } catch (const Damage& damage) {
    outline.damage = damage;
  }
  return outline;
}

std::optional<std::int64_t> Plane::integer_stat(std::string_view stat_name) const {
  for (const std::string& bytes : stats) {
    const Stat stat = decode_stat(bytes, stat_kinds);
    if (stat.kind != nullptr && stat.kind->name.text == stat_name && stat.is_integer())
      return static_cast<std::int64_t>(stat.number);
  }
  return std::nullopt;
}

Plane survey(Walker& walker, Extent extent, double fraction) {
  Plane plane;
  const auto surviving = [&](auto action) {
    try {
      action();
    } catch (const Damage& damage) {
      if (!damage.is_cut) plane.damaged_at.push_back(damage.offset);
    }
  };
  surviving([&] {
    walker.walk(extent, [&](const FieldHead& field, Extent content) {
      surviving([&] { survey_field(walker, field, content, fraction, plane); });
    });
  });
  return plane;
}

}  // namespace rankscope::xplane
