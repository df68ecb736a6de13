#include "client/lib/context_tree.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "client/lib/wire.h"

namespace rankscope::client {
namespace {

constexpr std::uint64_t kMostTreeBytes = std::uint64_t{1} << 30;
constexpr std::uint64_t kBytesPerTreeEntry = 48;

template <class Map>
const auto& sent_entry(const Map& map, std::uint32_t id) {
  const auto found = map.find(id);
  if (found == map.end()) fail_protocol("it names a context or function that it has not sent");
  return found->second;
}

}  // namespace

void ContextTree::add(const pb::Contexts& contexts) {
  if (contexts.parents_size() != contexts.ids_size() || contexts.function_ids_size() != contexts.ids_size()) {
    fail_protocol("the lists of contexts differ in length");
  }
  const auto count = [&](std::uint64_t bytes) {
    bytes_held_ += kBytesPerTreeEntry + bytes;
    if (bytes_held_ > kMostTreeBytes) {
      fail(ErrorCode::limit, "the call paths take more than 1 GiB; cut them with --depth");
    }
  };
  for (const pb::Function& function : contexts.functions()) {
    if (functions_.try_emplace(function.id(), function).second)
      count(sizeof function + function.ByteSizeLong());
  }
  for (int i = 0; i < contexts.ids_size(); ++i) {
    const std::uint32_t parent = contexts.parents(i);
    const Node added{parent, contexts.function_ids(i), parent == 0 ? 0 : node(parent).depth + 1,
                     i < contexts.categories_size() ? std::optional(contexts.categories(i)) : std::nullopt};
    if (nodes_.try_emplace(contexts.ids(i), added).second) count(0);
  }
}

const ContextTree::Node& ContextTree::node(std::uint32_t context) const {
  return sent_entry(nodes_, context);
}

const pb::Function& ContextTree::function(std::uint32_t context) const {
  return sent_entry(functions_, node(context).function);
}

pb::Category ContextTree::category(std::uint32_t context) const {
  const std::optional<pb::Category> sent = node(context).category;
  if (!sent) fail(ErrorCode::unsupported, "this server does not send the categories of calls; upgrade it");
  return *sent;
}

std::vector<std::uint32_t> ContextTree::path(std::uint32_t context) const {
  std::vector<std::uint32_t> contexts;
  for (; context != 0; context = node(context).parent) contexts.push_back(context);
  std::ranges::reverse(contexts);
  return contexts;
}

std::vector<std::uint32_t> contexts_in(const Frame& frame) {
  std::unordered_set<std::uint32_t> found;
  std::vector<std::uint32_t> recent(1 << 16);  // Spares nearly every cell the hash table.
  for (const Row& row : frame.rows()) {
    for (std::uint32_t entry = 0; entry < row.entries; ++entry) {
      const std::uint32_t context = row.cell(entry).context;
      if (std::exchange(recent[context & 0xffff], context) != context) found.insert(context);
    }
  }
  found.erase(0);
  std::vector<std::uint32_t> contexts(found.begin(), found.end());
  std::ranges::sort(contexts);
  return contexts;
}

}  // namespace rankscope::client
