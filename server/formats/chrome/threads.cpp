#include "server/formats/chrome/threads.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/ascii.h"
#include "common/text.h"
#include "server/formats/input/numbers.h"

namespace rankscope::chrome {
namespace {

std::string_view id_text(Json id) { return id.absent() || id.text == "null" ? "0" : id.whole(); }

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string joined(std::string_view left, std::string_view separator, std::string_view right) {
  return fmt::format("{}{}{}", left, left.empty() || right.empty() ? "" : separator, right);
}

/// As Kineto, JAX and TensorFlow name their devices.
bool is_device(const Process& process) {
  return process.labels.starts_with("GPU") || process.name.starts_with("/device:GPU") ||
         process.name.starts_with("/device:TPU") || process.name.find("/stream:") != std::string::npos;
}

/// From "GPU 3", "/device:GPU:3" or, for Kineto, the pid.
std::uint32_t device_number(const Process& process) {
  for (const std::string_view prefix : {"GPU ", "GPU:", "TPU:"}) {
    for (std::string_view text : {std::string_view(process.labels), std::string_view(process.name)}) {
      if (!contains(text, prefix)) continue;
      text.remove_prefix(text.find(prefix) + prefix.size());
      if (const auto number = number_from<std::uint16_t>(take_digits(text))) return *number;
    }
  }
  return number_from<std::uint16_t>(process.pid).value_or(0);
}

TrackKind kind_of(const Thread& thread) {
  if (!thread.has_host_work) return thread.has_gpu_work ? TrackKind::gpu : TrackKind::other;
  return is_device(*thread.process) ? TrackKind::gpu : TrackKind::thread;
}

/// Whether a program's own threads run in it.
bool is_host(Process& process) {
  return std::ranges::any_of(process.threads.entries(),
                             [](const auto& entry) { return kind_of(entry.value) == TrackKind::thread; });
}

std::string title_of(const Process& process) {
  if (!process.name.empty()) return process.name;
  return parse_integer(process.pid) ? "pid " + process.pid : process.pid;
}

/// What tells a thread's pid from the others that have become one process with it.
std::string prefix_of(const Thread& thread, bool several_hosts) {
  const Process& process = *thread.process;
  if (process.labels.starts_with("GPU")) return process.labels;
  if (kind_of(thread) == TrackKind::gpu && parse_integer(process.pid) && !is_device(process))
    return "GPU " + process.pid;
  return is_device(process) || (several_hosts && thread.has_host_work) ? title_of(process) : "";
}

std::string title_of(const Thread& thread) {
  if (!thread.name.empty()) return thread.name;
  if (!parse_integer(thread.tid)) return thread.tid;
  return (kind_of(thread) == TrackKind::gpu ? "stream " : "thread ") + thread.tid;
}

/// Lower for what is more surely the main thread.
int main_thread_doubt(const Thread& thread) {
  if (kind_of(thread) != TrackKind::thread) return 3;
  if (thread.runs_steps) return 0;
  const std::string& name = thread.name;
  if (name == "main" || name == "MainThread" || name.ends_with("Main")) return 1;
  // Small ids are made up, and equal only by chance. Kineto's negative ones are of helper threads.
  if (thread.tid == thread.process->pid && thread.tid.size() > 1) return 2;
  return thread.tid.starts_with('-') ? 4 : 3;
}

/// By the sort index if there is one, else by the id as a number, else by its text.
template <class Thing>
bool sorts_before(const Thing& left, const Thing& right, std::string Thing::*id) {
  const auto position = [&](const Thing& thing) {
    return thing.sort_index.value_or(parse_integer(thing.*id).value_or(INT64_MAX));
  };
  return position(left) != position(right) ? position(left) < position(right)
                                           : natural_less(left.*id, right.*id);
}

std::vector<Thread*> sorted_threads(Process& process) {
  std::vector<Thread*> threads;
  for (auto& entry : process.threads.entries()) {
    if (entry.value.track != TrackRef::none) threads.push_back(&entry.value);
  }
  std::ranges::sort(threads, [](const Thread* left, const Thread* right) {
    if (main_thread_doubt(*left) != main_thread_doubt(*right))
      return main_thread_doubt(*left) < main_thread_doubt(*right);
    return sorts_before(*left, *right, &Thread::tid);
  });
  return threads;
}

/// Numbers and names tracks, one pid after another.
class TrackNamer {
 public:
  TrackNamer(TraceSink& sink, bool several_hosts) : sink_(sink), several_hosts_(several_hosts) {}

  void name_tracks(Process& process) {
    for (const Thread* thread : sorted_threads(process)) {
      TrackInfo& info = next_track(thread->track, process);
      info.name = joined(prefix_of(*thread, several_hosts_), " ", title_of(*thread));
      info.kind = kind_of(*thread);
      if (info.kind == TrackKind::gpu) info.device = device_number(process);
      info.tid = parse_integer(thread->tid);
      sink_.close_track(thread->track, thread->latest);
    }
    for (const TrackRef track : process.async_tracks) next_track(track, process);
  }

 private:
  TrackInfo& next_track(TrackRef track, const Process& process) {
    TrackInfo& info = sink_.info(track);
    info.order = order_++;
    info.pid = parse_integer(process.pid);
    return info;
  }

  TraceSink& sink_;
  std::int64_t order_ = 0;
  bool several_hosts_;
};

}  // namespace

SlotKind xla_slot_kind(const Thread& thread, std::string_view name) {
  if (thread.name.empty()) return SlotKind::host;
  if (!thread.name.starts_with("Stream")) return SlotKind::gpu_annotation;
  return name.starts_with("Memcpy") || name.starts_with("Memset") ? SlotKind::copy : SlotKind::kernel;
}

Process& ThreadTable::process_of(const Event& event) {
  Process* process = processes_.find(id_text(event.pid));
  if (process == nullptr) {
    process = &processes_[id_text(event.pid)];
    unescape(id_text(event.pid), process->pid);
  }
  return *process;
}

[[gnu::noinline]] Thread& ThreadTable::look_up(const Event& event) {
  Process& process = process_of(event);
  latest_ = &process.threads[id_text(event.tid)];
  if (latest_->process == nullptr) {
    latest_->process = &process;
    unescape(id_text(event.tid), latest_->tid);
  }
  latest_pid_ = event.pid.text;
  latest_tid_ = event.tid.text;
  return *latest_;
}

ProcessRef ThreadTable::ref_of(Process& process) {
  if (process.ref == ProcessRef::none) process.ref = sink_.add_process({.key = process.pid});
  return process.ref;
}

TrackRef ThreadTable::track_of(Thread& thread) {
  if (thread.track == TrackRef::none) {
    thread.track = sink_.add_track({.process = ref_of(*thread.process)}, Arrival::any_order);
  }
  return thread.track;
}

[[gnu::noinline]] void ThreadTable::read_metadata(const Event& event) {
  const std::string_view what = event.name.scalar();
  const auto sort_index = [&] { return parse_integer(event.args["sort_index"].whole()); };
  if (what == "process_name") {
    Process& process = process_of(event);
    process.name = trimmed(event.args["name"].string());
    process.is_xla_gpu = process.name.starts_with("/device:GPU") && !contains(process.name, "/stream:");
    has_xla_device_ |= process.is_xla_gpu;
  }
  if (what == "process_labels") process_of(event).labels = event.args["labels"].string();
  if (what == "process_sort_index") process_of(event).sort_index = sort_index();
  if (what == "thread_name") thread_of(event).name = trimmed(event.args["name"].string());
  if (what == "thread_sort_index") thread_of(event).sort_index = sort_index();
}

ProcessRef ThreadTable::finish(const FilePlace& file) {
  std::vector<Process*> used;
  for (auto& entry : processes_.entries()) {
    if (entry.value.ref != ProcessRef::none) used.push_back(&entry.value);
  }
  std::ranges::sort(used, [](auto* left, auto* right) { return sorts_before(*left, *right, &Process::pid); });
  const auto hosts = std::ranges::count_if(used, [](Process* process) { return is_host(*process); });
  const bool one_process = file.rank || !file.alone || hosts == 1;

  ProcessInfo whole{file.rank, fmt::format("{}", file.index), file.rank ? "" : file.name, file.host,
                    file.recording};
  for (Process* process : used) {
    if (!file.rank && file.alone && is_host(*process)) whole.name = title_of(*process);
  }
  TrackNamer namer(sink_, one_process && hosts > 1);
  for (std::size_t i = 0; i < used.size(); ++i) {
    sink_.info(used[i]->ref) =
        one_process ? whole : ProcessInfo{std::nullopt, fmt::format("{}", i), title_of(*used[i]), file.host};
    namer.name_tracks(*used[i]);
  }
  return used.empty() ? ProcessRef::none : used.front()->ref;
}

}  // namespace rankscope::chrome
