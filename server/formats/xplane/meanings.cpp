#include "server/formats/xplane/meanings.h"

#include <algorithm>
#include <initializer_list>

#include "common/ascii.h"

namespace rankscope::xplane {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

}  // namespace

std::optional<std::uint32_t> device_of_plane(std::string_view plane) {
  constexpr std::string_view kDevice = "/device:";
  const std::size_t colon = plane.find(':', kDevice.size());
  if (!plane.starts_with(kDevice) || colon == std::string_view::npos) return std::nullopt;
  plane.remove_prefix(colon + 1);
  return number_from<std::uint16_t>(take_digits(plane));
}

LineUse use_of_line(std::string_view plane, std::string_view line) {
  if (!device_of_plane(plane)) return plane.starts_with("/host:") ? LineUse::thread : LineUse::other;
  if (line == "Steps") return LineUse::steps;
  // A GPU's "XLA Ops" are derived from its kernels. A TPU has nothing finer.
  if (plane.starts_with("/device:TPU:"))
    return line == "XLA Ops" || line == "Sparse Core Ops" ? LineUse::operations : LineUse::ranges;
  return line.starts_with("Stream") ? LineUse::stream : LineUse::ranges;
}

std::string_view opcode_of(std::string_view long_name, std::string_view category) {
  if (!category.empty()) return category;
  // The shape comes first, in which no word follows a blank and leads to a parenthesis.
  for (std::size_t blank = long_name.find(" = "); blank != std::string_view::npos;
       blank = long_name.find(' ', blank + 1)) {
    const std::string_view rest = long_name.substr(blank + 1);
    const std::size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
    if (end > 0 && end != std::string_view::npos && rest[end] == '(') return rest.substr(0, end);
  }
  return long_name.substr(0, long_name.find('.'));
}

Role role_of_operation(std::string_view opcode) {
  // These last as long as the operations within them, which stand on the same line.
  if (opcode == "while" || opcode == "conditional" || opcode == "call") return Role::annotation;
  if (starts_with_any(opcode, {"all-reduce", "all-gather", "reduce-scatter", "all-to-all",
                               "ragged-all-to-all", "collective-", "send", "recv"}))
    return Role::communication_kernel;
  // A plain "copy" changes a layout, with the core itself.
  const bool copies = starts_with_any(opcode, {"copy-", "infeed", "outfeed", "host send", "host recv"});
  return copies ? Role::copy : Role::kernel;
}

CollectiveKind collective_of(std::string_view opcode) {
  // The members of an asynchronous one need not be in either half at the same time.
  const bool is_half = opcode.ends_with("-start") || opcode.ends_with("-done");
  return is_half || role_of_operation(opcode) != Role::communication_kernel ? CollectiveKind::other
                                                                            : collective_kind_in(opcode);
}

Role role_of_event(LineUse line, std::string_view name, Role operation, const EventFacts& facts) {
  switch (line) {
    case LineUse::thread:
      if (facts.is_step) return Role::step;
      if (!facts.correlation) return Role::work;
      return facts.is_copy ? Role::launch_copy : facts.is_kernel ? Role::launch : Role::work;
    case LineUse::stream:
      if (facts.is_kernel) return Role::kernel;
      return facts.is_copy || starts_with_any(name, {"Memcpy", "Memset"}) ? Role::copy : Role::kernel;
    case LineUse::operations:
      return operation;
    case LineUse::steps:
      return Role::step;
    case LineUse::ranges:
      return facts.is_copy ? Role::copy : facts.is_kernel ? Role::kernel : Role::annotation;
    default:
      return Role::work;
  }
}

}  // namespace rankscope::xplane
