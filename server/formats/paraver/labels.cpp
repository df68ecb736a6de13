#include "server/formats/paraver/labels.h"

#include <fmt/core.h>

#include "server/formats/paraver/lines.h"

namespace rankscope::paraver {
namespace {

/// Extrae shortens a long name, and adds the whole: "kernel_j..omp_fn.0 [kernel_jacobi.omp_fn.0]".
std::string_view unshortened(std::string_view label) {
  const std::size_t bracket = label.find(" [");
  if (!label.ends_with(']') || bracket == std::string_view::npos || label.find("..") > bracket) return label;
  return label.substr(bracket + 2, label.size() - bracket - 3);
}

/// "{0,0,255}".
std::optional<std::uint32_t> color_in(std::string_view text) {
  std::uint32_t color = 0;
  for (const char separator : {'{', ',', ','}) {
    if (!text.starts_with(separator)) return std::nullopt;
    Fields fields(trimmed(text.substr(1)));
    color = color << 8 | static_cast<std::uint8_t>(fields.number());
    text = trimmed(fields.rest());
  }
  return color;
}

}  // namespace

std::string_view Labels::cut_to_fit(std::string_view label) {
  constexpr std::size_t kMostBytes = kMaxNameBytes - 21;  // A blank and a value may follow it in a name.
  cut_count_ += label.size() > kMostBytes ? 1 : 0;
  return label.substr(0, kMostBytes);
}

void Labels::read_pcf(InputStream& input) {
  std::string section;
  for (LineReader lines(input); lines.next();) {
    if (lines.text().starts_with('#')) continue;
    Fields fields(lines.text());
    const std::uint64_t number = fields.number();
    const std::string_view label = trimmed(fields.rest());
    if (!fields.sound()) {
      section = lines.text();
      if (section == "EVENT_TYPE") values_.emplace_back();
    } else if (section == "STATES") {
      if (!label.empty()) states_[number] = cut_to_fit(label);
    } else if (section == "STATES_COLOR") {
      if (const auto color = color_in(label)) state_colors_[number] = *color;
    } else if (section == "VALUES") {
      if (!values_.empty()) values_.back()[number] = cut_to_fit(unshortened(label));
    } else if (section == "EVENT_TYPE") {
      Fields after_color(label);
      const std::uint64_t type = after_color.number();
      if (!after_color.sound()) continue;
      types_[type].label = cut_to_fit(trimmed(after_color.rest()));
      // A type seldom repeats, and each list lengthens every look-up.
      constexpr std::size_t kMostLists = 64;
      if (types_[type].lists.size() < kMostLists) types_[type].lists.push_back(values_.size() - 1);
    }
  }
}

void Labels::read_row(InputStream& input) {
  std::vector<std::string>* names = nullptr;
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = lines.text();
    if (line.starts_with("LEVEL") && contains(line, "SIZE")) {
      names = contains(line, "NODE") ? &nodes_ : contains(line, "THREAD") ? &threads_ : nullptr;
    } else if (names != nullptr) {
      names->emplace_back(line);
    }
  }
}

std::string Labels::state(std::uint64_t number) const {
  const auto found = states_.find(number);
  return found != states_.end() ? found->second : fmt::format("State {}", number);
}

std::string Labels::type(std::uint64_t number) const {
  const auto found = types_.find(number);
  if (found == types_.end() || found->second.label.empty()) return fmt::format("Type {}", number);
  return found->second.label;
}

std::string_view Labels::value(std::uint64_t type, std::uint64_t number) const {
  const auto found = types_.find(type);
  if (found == types_.end()) return {};
  const std::vector<std::size_t>& lists = found->second.lists;
  for (auto list = lists.rbegin(); list != lists.rend(); ++list) {
    if (const auto label = values_[*list].find(number); label != values_[*list].end()) return label->second;
  }
  return {};
}

std::string_view Labels::node(std::uint64_t number) const {
  return number - 1 < nodes_.size() ? nodes_[number - 1] : std::string_view();
}

std::string_view Labels::thread(std::uint64_t index) const {
  return index < threads_.size() ? threads_[index] : std::string_view();
}

std::optional<std::uint32_t> Labels::state_color(std::uint64_t number) const {
  const auto found = state_colors_.find(number);
  return found != state_colors_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace rankscope::paraver
