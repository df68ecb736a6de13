// The catalog's functions and contexts.
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "server/import/catalog_draft.h"
#include "server/import/growing_tree.h"

namespace rankscope {
namespace {

/// Orders names by their bytes. Most comparisons end at the first eight, and never look at the name itself.
std::pair<std::uint64_t, std::string_view> name_key(const std::string& name, Own /*own*/) {
  std::uint64_t start = 0;
  name.copy(reinterpret_cast<char*>(&start), sizeof start);
  return {__builtin_bswap64(start), name};
}

/// The new number of each context: depth-first, children by function.
std::vector<ContextId> depth_first_numbers(const std::vector<ContextRecord>& contexts) {
  std::vector<ContextId> sizes(contexts.size(), 1);
  for (std::size_t context = contexts.size() - 1; context > 0; --context)
    sizes[contexts[context].parent] += sizes[context];
  // A parent has a lower number than its children, so it gets its new one before them.
  std::vector<std::pair<std::uint64_t, ContextId>> order;
  order.reserve(contexts.size());
  for (ContextId context = 1; context < contexts.size(); ++context)
    order.emplace_back(std::uint64_t{contexts[context].parent} << 32 | contexts[context].function, context);
  boost::sort::pdqsort(order.begin(), order.end());
  std::vector<ContextId> numbers(contexts.size());
  std::vector<ContextId> next_child(contexts.size(), 1);
  for (const auto& [key, context] : order) {
    numbers[context] = next_child[contexts[context].parent];
    next_child[contexts[context].parent] += sizes[context];
    next_child[context] = numbers[context] + 1;
  }
  return numbers;
}

std::vector<Meaning> add_functions(CatalogDraft& draft, const Rules& rules) {
  std::vector<std::pair<std::string_view, FunctionInfo>> functions;
  for (const Own own : draft.sorted(&WriterCatalog::function_names, name_key)) {
    const std::string& name = draft.writers[own.writer].function_names[own.number];
    if (functions.empty() || functions.back().first != name) functions.emplace_back(name, FunctionInfo{});
    merge_function_info(functions.back().second, draft.writers[own.writer].functions[own.number]);
    draft.set(&Translation::functions, own, static_cast<FunctionId>(functions.size() - 1));
  }
  std::vector<FunctionRecord> records;
  std::vector<Meaning> meanings;
  for (const auto& [name, info] : functions) {
    records.push_back({draft.strings.add(name), draft.strings.shared(info.source_file), info.source_line,
                       info.color.value_or(kNone)});
    meanings.push_back(rules.meaning_of(name, info.hints));
  }
  draft.manifest.catalog.functions = draft.file.append(records);
  draft.manifest.catalog.meanings = draft.file.append(meanings);
  return meanings;
}

void add_contexts(CatalogDraft& draft, std::span<const Meaning> meanings) {
  GrowingTree tree;
  std::vector<std::vector<ContextId>> tables;
  tables.reserve(draft.writers.size());
  for (std::uint32_t writer = 0; writer < draft.writers.size(); ++writer)
    tables.push_back(tree.add_all(draft.writers[writer].contexts, draft.translation(writer).functions));
  const std::vector<ContextId> numbers = depth_first_numbers(tree.records());
  std::vector<ContextRecord> records(numbers.size());
  for (ContextId old = 0; old < numbers.size(); ++old)
    records[numbers[old]] = {numbers[tree.parent(old)], tree.function(old)};
  draft.manifest.catalog.contexts = draft.file.append(records);
  draft.manifest.catalog.call_tables =
      draft.file.append(CallTree(records, meanings).tables(), alignof(std::uint64_t));

  std::vector<RecordId> ids;
  for (std::uint32_t writer = 0; writer < draft.writers.size(); ++writer) {
    for (ContextId& context : tables[writer]) context = numbers[context];
    const Extent table = draft.file.append(tables[writer]);
    draft.translation(writer).first_thread = static_cast<std::uint32_t>(draft.merged.threads.size());
    for (const ReadingThread& thread : draft.writers[writer].threads)
      draft.merged.threads.emplace_back(thread).context_tables.push_back(table);
    draft.manifest.sampled = draft.manifest.sampled || !draft.writers[writer].record_ids.empty();
    for (const RecordId own : draft.writers[writer].record_ids)
      ids.push_back({own.id, tables[writer].at(own.context)});
    draft.manifest.sources.insert(draft.manifest.sources.end(), draft.writers[writer].sources.begin(),
                                  draft.writers[writer].sources.end());
  }
  std::ranges::stable_sort(ids, {}, &RecordId::id);
  draft.manifest.catalog.record_ids = draft.file.append(ids);
}

}  // namespace

void add_calls(CatalogDraft& draft, const Rules& rules) { add_contexts(draft, add_functions(draft, rules)); }

}  // namespace rankscope
