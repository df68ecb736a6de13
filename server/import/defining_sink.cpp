#include "server/import/defining_sink.h"

#include <filesystem>

#include "common/text.h"
#include "server/base/pack.h"
#include "server/import/halves.h"

namespace rankscope {
namespace {

/// Numbers above it are kept for processes that have no rank.
constexpr std::uint32_t kMaxRank = INT32_MAX;

}  // namespace

ProcessRef DefiningSink::add_process(ProcessInfo info) {
  catalog_.process_parts.push_back(report_.part);
  process_sources_.push_back(report_.source);
  catalog_.processes.push_back(std::move(info));
  return static_cast<ProcessRef>(catalog_.processes.size() - 1);
}

ProcessRef DefiningSink::shared_process(const ProcessInfo& info) {
  const auto [found, is_new] =
      shared_processes_.try_emplace({report_.source, info.rank, info.recording, info.key});
  if (!is_new) return found->second;
  found->second = add_process(info);
  catalog_.process_parts.back() = kNone;
  return found->second;
}

ProcessInfo& DefiningSink::info(ProcessRef process) { return catalog_.processes.at(number_of(process)); }

TrackInfo& DefiningSink::info(TrackRef track) { return catalog_.tracks.at(number_of(track)).info; }

CounterRef DefiningSink::add_counter(CounterInfo info) {
  catalog_.counters.push_back({std::move(info), report_.part, report_.warnings.offset()});
  return static_cast<CounterRef>(catalog_.counters.size() - 1);
}

CounterInfo& DefiningSink::info(CounterRef counter) { return catalog_.counters.at(number_of(counter)).info; }

FunctionRef DefiningSink::function(std::string_view name) {
  const std::uint32_t number = intern(function_names_, name);
  if (number == catalog_.functions.size()) catalog_.functions.emplace_back();
  return FunctionRef{number};
}

void DefiningSink::describe(FunctionRef function, const FunctionInfo& info) {
  catalog_.functions.at(number_of(function)).merge({info.hints});
  if (info.color || !info.source_file.empty())
    catalog_.function_details[number_of(function)].merge({info.color, info.source_file, info.source_line});
}

ContextRef DefiningSink::context(ContextRef parent, FunctionRef function) {
  if (tree_.height(number_of(parent)) < kMaxDepth)
    return ContextRef{tree_.child(number_of(parent), number_of(function))};
  warn("stack_too_deep", "a call more than 65,535 deep is counted as part of its caller", 1);
  return parent;
}

TextRef DefiningSink::text(std::string_view text) { return TextRef{intern(texts_, text)}; }

void DefiningSink::map_ids(std::span<const std::pair<std::uint32_t, ContextRef>> contexts) {
  for (const auto& [id, context] : contexts) catalog_.record_ids.push_back({id, number_of(context)});
}

void DefiningSink::place_part(Time base, Time earliest) {
  report_.base = base;
  report_.earliest = earliest;
}

void DefiningSink::warn(WarningKind kind, std::string_view message, std::uint64_t count) {
  if (report_.is_main_share) report_.warnings.add(kind, message, count);
}

std::uint32_t DefiningSink::source_number(const MappedRecords& records) {
  RecordSource source{{records.path},       records.record_size, records.big_endian, records.time_mask,
                      records.origin_ticks, records.ns_per_tick, records.plausible};
  const auto [number, is_new] = source_numbers_.intern(pack(source));
  if (is_new) {
    source.file = SourceFile::at(std::filesystem::canonical(records.path));
    catalog_.sources.push_back(std::move(source));
  }
  return number;
}

WriterCatalog DefiningSink::take_catalog() {
  catalog_.function_names = function_names_.take_texts();
  catalog_.texts = texts_.take_texts();
  catalog_.contexts = tree_.records();
  for (std::size_t number = 0; ProcessInfo & process : catalog_.processes) {
    // The mark sorts after any letter.
    if (const std::uint32_t source = process_sources_[number++]; source > 0)
      process.key = fmt::format("\x7f{} {}", source, process.key);
    if (process.rank > kMaxRank) process.key += std::to_string(*std::exchange(process.rank, std::nullopt));
  }
  return std::move(catalog_);
}

std::uint32_t DefiningSink::intern(Interner& numbers, std::string_view text) {
  if (text.size() > kMaxNameBytes) {
    warn("name_too_long", fmt::format("a name was cut to 64 kB (first: {}...)", text.substr(0, 60)), 1);
    text = text.substr(0, kMaxNameBytes);
  }
  return (is_printable_ascii(text) ? numbers.intern(text) : numbers.intern(to_utf8(text))).first;
}

}  // namespace rankscope
