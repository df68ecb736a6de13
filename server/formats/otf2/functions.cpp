#include "server/formats/otf2/functions.h"

#include <fmt/core.h>

#include "server/formats/facts/facts.h"

namespace rankscope::otf2 {
namespace {

/// The role of a GPU kernel since OTF2 3.1.
constexpr OTF2_RegionRole kKernelRole = 40;

MeaningHints hints_of(const Definitions::Region& region) {
  const bool is_remote = region.paradigm == OTF2_PARADIGM_MPI || region.paradigm == OTF2_PARADIGM_SHMEM ||
                         region.paradigm == OTF2_PARADIGM_GASPI;
  const bool is_gpu = region.paradigm == OTF2_PARADIGM_CUDA || region.paradigm == OTF2_PARADIGM_HIP ||
                      region.paradigm == OTF2_PARADIGM_OPENCL || region.paradigm == OTF2_PARADIGM_OPENACC;
  switch (region.role) {
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
      return {.role = is_remote ? Role::barrier : is_gpu ? Role::gpu_synchronisation : Role::thread_barrier};
    case OTF2_REGION_ROLE_THREAD_WAIT:
      return {.role = Role::thread_barrier};
    case OTF2_REGION_ROLE_POINT2POINT:
    case OTF2_REGION_ROLE_COLL_ONE2ALL:
    case OTF2_REGION_ROLE_COLL_ALL2ONE:
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
    case OTF2_REGION_ROLE_COLL_OTHER:
      return {.role = Role::communication};
    case OTF2_REGION_ROLE_FILE_IO:
    case OTF2_REGION_ROLE_FILE_IO_METADATA:
      return {.role = Role::io};
    case kKernelRole:
      return {.gpu_role = Role::kernel};
    case OTF2_REGION_ROLE_ARTIFICIAL:
      // Score-P fills the gaps of a stream with such a range.
      return is_gpu ? MeaningHints{.gpu_role = Role::annotation} : MeaningHints();
    default:
      if (is_remote) return {.role = Role::communication};
      return is_gpu ? MeaningHints{.category = Category::gpu} : MeaningHints();
  }
}

}  // namespace

[[gnu::noinline]] FunctionRef Functions::add_region(OTF2_RegionRef id, Problems& problems) {
  const auto* region = find_in(definitions_.regions, id);
  if (region == nullptr || !definitions_.strings.contains(region->name)) {
    problems.note(Problem::undefined_region);
    return functions_.set(id, sink_.function(fmt::format("<region {}>", id)));
  }
  const FunctionRef function = sink_.function(definitions_.text(region->name));
  // Score-P puts the paradigm, such as "MPI", where a wrapper's file would stand.
  const std::string_view file = definitions_.text(region->source_file);
  const bool is_file = region->source_line != 0 || file.find_first_of("./") != std::string_view::npos;
  FunctionInfo info{.hints = hints_of(*region),
                    .source_file = std::string(is_file ? file : ""),
                    .source_line = region->source_line};
  read_facts(definitions_.facts(&region->description), info);
  sink_.describe(function, info);
  return functions_.set(id, function);
}

ContextRef Functions::of_context(OTF2_CallingContextRef context, Problems& problems) {
  if (const ContextRef* known = find_in(contexts_, context)) return *known;

  std::vector<std::pair<OTF2_CallingContextRef, OTF2_RegionRef>> unknown;  // Innermost first.
  ContextRef stack = ContextRef::idle;
  for (OTF2_CallingContextRef id = context;;) {
    if (const ContextRef* known = find_in(contexts_, id)) {
      stack = *known;
      break;
    }
    const auto* node = find_in(definitions_.calling_contexts, id);
    if (node == nullptr) {
      problems.note(Problem::undefined_context);
      break;
    }
    contexts_[id] = ContextRef::idle;  // So that a cycle ends here.
    unknown.emplace_back(id, node->region);
    id = node->parent;
    const ContextRef* above = find_in(contexts_, id);
    if (above && *above == ContextRef::idle && id != OTF2_UNDEFINED_CALLING_CONTEXT) {
      problems.note(Problem::undefined_context);
    }
  }
  for (auto node = unknown.rbegin(); node != unknown.rend(); ++node) {
    contexts_[node->first] = stack = sink_.context(stack, of_region(node->second, problems));
  }
  return stack;
}

ContextRef Functions::of_parent(OTF2_CallingContextRef context, Problems& problems) {
  const auto* node = find_in(definitions_.calling_contexts, context);
  return of_context(node ? node->parent : context, problems);
}

}  // namespace rankscope::otf2
