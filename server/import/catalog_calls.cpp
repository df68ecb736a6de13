// The catalog's functions and contexts.
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "common/error.h"
#include "server/import/catalog_draft.h"

namespace rankscope {
namespace {

/// All writers' functions in the order of their names' bytes.
std::vector<Own> functions_by_name(const std::vector<WriterCatalog>& writers) {
  // Most comparisons end at the first eight bytes, and never look at the name itself.
  std::vector<std::pair<std::uint64_t, Own>> keyed;
  for (Own own{0, 0}; own.writer < writers.size(); own = {own.writer + 1, 0}) {
    for (const TextList& names = writers[own.writer].function_names; own.number < names.size();
         ++own.number) {
      std::uint64_t start = 0;
      names[own.number].copy(reinterpret_cast<char*>(&start), sizeof start);
      keyed.emplace_back(__builtin_bswap64(start), own);
    }
  }
  const auto name_of = [&](Own own) { return writers[own.writer].function_names[own.number]; };
  boost::sort::pdqsort_branchless(keyed.begin(), keyed.end(), [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : name_of(a.second) < name_of(b.second);
  });
  std::vector<Own> all(keyed.size());
  std::ranges::transform(keyed, all.begin(), [](const auto& entry) { return entry.second; });
  return all;
}

std::vector<Meaning> add_functions(CatalogDraft& draft, const Rules& rules) {
  std::vector<FunctionRecord> records;
  std::vector<DefinedFunction> functions;
  for (const Own own : functions_by_name(draft.writers)) {
    const WriterCatalog& writer = draft.writers[own.writer];
    const std::string_view name = writer.function_names[own.number];
    if (records.empty() || draft.strings[records.back().name] != name) {
      records.push_back({draft.strings.add(name), kNone, 0, kNone});
      functions.push_back(writer.functions[own.number]);
    } else {
      functions.back().merge(writer.functions[own.number]);
    }
    draft.set(&Translation::functions, own, static_cast<FunctionId>(records.size() - 1));
  }
  std::map<FunctionId, FunctionDetails> details;
  for (std::uint32_t writer = 0; writer < draft.writers.size(); ++writer) {
    for (const auto& [own, more] : draft.writers[writer].function_details)
      details[draft.translation(writer).functions[own]].merge(more);
  }
  for (const auto& [function, known] : details) {
    records[function] = {records[function].name, draft.strings.shared(known.source_file), known.source_line,
                         known.color.value_or(kNone)};
  }
  std::vector<Meaning> meanings;
  meanings.reserve(functions.size());
  for (const auto& [hints, meaning] : functions)
    meanings.push_back(meaning ? *meaning
                               : rules.meaning_of(draft.strings[records[meanings.size()].name], hints));
  draft.manifest.catalog.functions = draft.file.append(records);
  draft.manifest.catalog.meanings = draft.file.append(meanings);
  return meanings;
}

/// The contexts of all writers, one writer after another.
struct Forest {
  struct Node {
    FunctionId function;
    std::uint32_t child = kNone;
    std::uint32_t sibling = kNone;
  };
  std::vector<Node> nodes;
  std::vector<std::uint32_t> roots;

  void add(std::span<const ContextRecord> contexts, std::span<const FunctionId> functions) {
    if (nodes.size() + contexts.size() >= kNone / 2)
      fail(ErrorCode::limit, "the threads of the import have found more than 2^31 call paths");
    const std::uint32_t root = roots.emplace_back(nodes.size());
    nodes.push_back({kNone});
    for (const auto [parent, function] : contexts.subspan(1))
      nodes.push_back({functions[function], kNone, std::exchange(nodes[root + parent].child, nodes.size())});
  }

  /// Walks all trees at once, depth-first and children by function. Sets the context of each node.
  std::vector<ContextRecord> unite(std::vector<ContextId>& contexts) const {
    struct Waiting {
      ContextRecord record;
      std::uint32_t node;
    };
    std::vector<Waiting> stack;
    stack.reserve(roots.size());
    for (const std::uint32_t root : roots) stack.push_back({{kIdle, kNone}, root});
    std::vector<ContextRecord> records;
    std::vector<std::uint64_t> children;  // Each is its function and its node.
    contexts.resize(nodes.size());
    do {
      const auto context = static_cast<ContextId>(records.size());
      const auto [parent, function] =
          records.emplace_back(stack.empty() ? ContextRecord{kIdle, kNone} : stack.back().record);
      children.clear();
      for (;
           !stack.empty() && stack.back().record.parent == parent && stack.back().record.function == function;
           stack.pop_back()) {
        contexts[stack.back().node] = context;
        for (std::uint32_t child = nodes[stack.back().node].child; child != kNone;
             child = nodes[child].sibling)
          children.push_back(std::uint64_t{nodes[child].function} << 32 | child);
      }
      boost::sort::pdqsort(children.begin(), children.end(), std::greater<std::uint64_t>());
      for (const std::uint64_t child : children)
        stack.push_back({{context, static_cast<FunctionId>(child >> 32)}, static_cast<std::uint32_t>(child)});
    } while (!stack.empty());
    return records;
  }
};

void add_contexts(CatalogDraft& draft, std::span<const Meaning> meanings) {
  Forest forest;
  for (std::uint32_t writer = 0; writer < draft.writers.size(); ++writer)
    forest.add(draft.writers[writer].contexts, draft.translation(writer).functions);
  std::vector<ContextId> contexts;
  const std::vector<ContextRecord> records = forest.unite(contexts);
  draft.manifest.catalog.contexts = draft.file.append(records);
  draft.manifest.catalog.call_tables =
      draft.file.append(CallTree(records, meanings).tables(), alignof(std::uint64_t));

  std::vector<RecordId> ids;
  for (std::uint32_t writer = 0; writer < draft.writers.size(); ++writer) {
    const ContextId* const first = &contexts[forest.roots[writer]];
    const std::vector<ContextId> numbers(first, first + draft.writers[writer].contexts.size());
    const Extent table = draft.file.append(numbers);
    draft.translation(writer).first_thread = static_cast<std::uint32_t>(draft.merged.threads.size());
    for (const ReadingThread& thread : draft.writers[writer].threads)
      draft.merged.threads.emplace_back(thread).context_tables.push_back(table);
    draft.manifest.sampled = draft.manifest.sampled || !draft.writers[writer].record_ids.empty();
    for (const RecordId own : draft.writers[writer].record_ids) ids.push_back({own.id, numbers[own.context]});
    draft.manifest.sources.insert(draft.manifest.sources.end(), draft.writers[writer].sources.begin(),
                                  draft.writers[writer].sources.end());
  }
  std::ranges::stable_sort(ids, {}, &RecordId::id);
  draft.manifest.catalog.record_ids = draft.file.append(ids);
}

}  // namespace

void add_calls(CatalogDraft& draft, const Rules& rules) { add_contexts(draft, add_functions(draft, rules)); }

}  // namespace rankscope
