#include "server/import/catalog_merger.h"

#include "server/base/pack.h"

namespace rankscope {
namespace {

/// Returns the place of each of `texts` in `all`.
std::vector<std::uint32_t> unite(Interner& all, const TextList& texts) {
  std::vector<std::uint32_t> numbers(texts.size());
  for (std::uint32_t own = 0; own < texts.size(); ++own) numbers[own] = all.intern(texts[own]).first;
  return numbers;
}

template <class Ref>
void renumber(Ref& ref, const std::vector<std::uint32_t>& numbers) {
  ref = Ref{Translation::look_up(numbers, static_cast<std::uint32_t>(ref))};
}

}  // namespace

Translation CatalogMerger::add(WriterCatalog writer) {
  Translation numbers{.first_thread = static_cast<std::uint32_t>(merged_.threads.size())};
  numbers.texts = unite(texts_, writer.texts);
  add_calls(writer, numbers);
  add_processes(writer, numbers);
  for (DefinedTrack& track : writer.tracks) {
    renumber(track.info.process, numbers.processes);
    track.layout.writer += numbers.first_thread;
    numbers.tracks.push_back(static_cast<TrackId>(merged_.tracks.size()));
    merged_.tracks.push_back(std::move(track));
  }
  for (DefinedCounter& counter : writer.counters) {
    renumber(counter.info.process, numbers.processes);
    renumber(counter.info.track, numbers.tracks);
    numbers.counters.push_back(static_cast<std::uint32_t>(merged_.counters.size()));
    merged_.counters.push_back(std::move(counter));
  }
  std::ranges::move(writer.parts, std::back_inserter(merged_.parts));
  return numbers;
}

void CatalogMerger::add_calls(WriterCatalog& writer, Translation& numbers) {
  numbers.functions = unite(functions_, writer.function_names);
  merged_.functions.resize(functions_.texts().size());
  for (std::size_t own = 0; own < writer.functions.size(); ++own)
    merged_.functions[numbers.functions[own]].merge(writer.functions[own]);
  for (const auto& [own, details] : writer.function_details)
    merged_.function_details[numbers.functions[own]].merge(details);
  const Extent table = spill_.append(tree_.add_all(writer.contexts, numbers.functions));
  for (ReadingThread& thread : writer.threads)
    merged_.threads.emplace_back(std::move(thread)).context_tables.push_back(table);
}

void CatalogMerger::add_processes(WriterCatalog& writer, Translation& numbers) {
  for (std::size_t own = 0; own < writer.processes.size(); ++own) {
    const auto next = static_cast<ProcessId>(merged_.processes.size());
    ProcessId number = next;
    if (writer.process_parts[own] == kNone) {
      const auto [shared, is_new] = shared_processes_.intern(pack(writer.processes[own]));
      if (is_new) shared_numbers_.push_back(next);
      number = shared_numbers_[shared];
    }
    numbers.processes.push_back(number);
    if (number != next) continue;
    merged_.processes.push_back(std::move(writer.processes[own]));
    merged_.process_parts.push_back(writer.process_parts[own]);
  }
}

WriterCatalog CatalogMerger::finish() {
  merged_.function_names = functions_.take_texts();
  merged_.texts = texts_.take_texts();
  merged_.contexts = tree_.records();
  return std::move(merged_);
}

}  // namespace rankscope
