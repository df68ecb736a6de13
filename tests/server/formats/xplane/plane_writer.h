#pragma once

#include <map>
#include <variant>
#include <vector>

#include "tests/support/proto_writer.h"

/// Writes XPlane profiles with their fields in XLA's order.
namespace rankscope::xplane::writer {

using testing::Proto;
using Stats = std::vector<std::pair<std::string, std::variant<std::int64_t, std::string>>>;

struct Event {
  std::string name;
  std::int64_t offset_ps = 0;
  std::int64_t duration_ps = 0;
  Stats stats;
};

class Plane {
 public:
  explicit Plane(std::string_view name) { head_.text(2, name); }

  Plane& line(std::int64_t id, std::string_view name, const std::vector<Event>& events,
              std::int64_t timestamp_ns = 0) {
    Proto line = Proto().number(1, id).text(2, name).number(3, timestamp_ns);
    for (const Event& event : events) {
      Proto written =
          Proto().number(1, kind(event.name)).number(2, event.offset_ps).number(3, event.duration_ps);
      line.message(4, add_stats(written, 4, event.stats));
    }
    return raw_line(line);
  }
  Plane& raw_line(const Proto& line) {
    head_.message(3, line);
    return *this;
  }
  /// Call it before the first event of that name.
  Plane& describe(const std::string& name, std::string_view display_name, const Stats& stats = {}) {
    kind(name, display_name, stats);
    return *this;
  }
  Plane& stats(const Stats& stats) {
    add_stats(stats_, 6, stats);
    return *this;
  }
  /// As a field of the file.
  std::string bytes() const {
    return Proto().text(1, head_.bytes + kinds_.bytes + stat_kinds_.bytes + stats_.bytes).bytes;
  }

 private:
  std::uint64_t kind(const std::string& name, std::string_view display_name = "", const Stats& stats = {}) {
    const auto [entry, is_new] = kind_ids_.emplace(name, kind_ids_.size() + 1);
    if (is_new) {
      Proto kind = Proto().number(1, entry->second).text(2, name).text(4, display_name);
      kinds_.message(4, Proto().number(1, entry->second).message(2, add_stats(kind, 5, stats)));
    }
    return entry->second;
  }
  std::uint64_t stat_kind(const std::string& name) {
    const auto [entry, is_new] = stat_ids_.emplace(name, stat_ids_.size() + 1);
    if (is_new) stat_kinds_.message(5, Proto().number(1, entry->second).message(2, Proto().text(2, name)));
    return entry->second;
  }
  /// A text that starts with @ is written as a reference.
  Proto& add_stats(Proto& owner, std::uint32_t field, const Stats& stats) {
    for (const auto& [name, value] : stats) {
      Proto stat = Proto().number(1, stat_kind(name));
      const auto* text = std::get_if<std::string>(&value);
      if (text == nullptr) {
        stat.number(4, std::get<std::int64_t>(value));
      } else if (text->starts_with('@')) {
        stat.number(7, stat_kind(text->substr(1)));
      } else {
        stat.text(5, *text);
      }
      owner.message(field, stat);
    }
    return owner;
  }

  Proto head_, kinds_, stat_kinds_, stats_;
  std::map<std::string, std::uint64_t> kind_ids_, stat_ids_;
};

inline constexpr std::int64_t kStart = 1'700'000'000'000'000'000;

inline std::string environment(std::int64_t start = kStart) {
  return Plane("Task Environment").stats({{"profile_start_time", start}}).bytes();
}

/// A step in which a kernel and a copy are launched, each named as its launch, as with CUDA.
inline std::string gpu_run() {
  const Stats kernel{{"correlation_id", 1}, {"kernel_details", "@regs:8"}};
  const Stats copy{{"correlation_id", 2}, {"memcpy_details", "size:4"}};
  return Plane("/device:GPU:3")
             .line(7, "Stream #7(Compute)", {{"add", 20'000, 10'000, kernel}, {"H2D", 40'000, 5'000, copy}})
             .line(-1, "Steps", {{"0", 20'000, 25'000}})
             .line(-2, "XLA Modules", {{"jit_f", 20'000, 25'000}})
             .line(-3, "XLA Ops", {{"add", 20'000, 10'000}})
             .bytes() +
         Plane("/host:CPU")
             .line(5, "pool",
                   {{"run", 4'000, 1'000, {{"_ct", 1}, {"_c", 9}}},
                    {"MemoryAllocation", 6'000, 0, {{"allocator_name", "bfc"}, {"bytes_allocated", 64}}}})
             .line(6, "worker",
                   {{"train", 0, 50'000, {{"step_num", 0}, {"_pt", 1}, {"_p", 9}}},
                    {"add", 10'000, 2'000, kernel},
                    {"H2D", 13'000, 2'000, copy}})
             .stats({{"process_id", 77}})
             .bytes() +
         environment() + Proto().text(4, "node:8470").bytes;
}

/// Two cores that reduce within a loop of over a second, and then wait for a copy.
inline std::string tpu_run() {
  constexpr std::int64_t kSecond = 1'000'000'000'000;
  const std::string reduce = "%psum.1 = (f32[8]{0:T(8)}, u32[]{:S(2)}) all-reduce(f32[8] %x)";
  std::string file;
  for (const int core : {1, 0}) {
    file += Plane("/device:TPU:" + std::to_string(core))
                .describe(reduce, "psum.1")
                .describe("%loop = ...", "loop", {{"hlo_category", "while"}})
                .line(3, "XLA Ops",
                      {{"%loop = ...", 0, 3 * kSecond},
                       {"fusion.2", 0, (1 + core) * 1000},
                       {reduce, (1 + core) * 1000, (9 - core) * 1000},
                       {"copy-start.1", 20'000, 0},
                       {"copy-done.1", 30'000, 1'000}})
                .line(4, "Async XLA Ops", {{"async-copy", 20'000, 11'000}})
                .bytes();
  }
  return file + environment();
}

}  // namespace rankscope::xplane::writer
