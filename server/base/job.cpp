#include "server/base/job.h"

#include <numeric>

#include "common/error.h"

namespace rankscope {
namespace {

std::map<std::string, WorkKind::Factory>& part_factories() {
  static std::map<std::string, WorkKind::Factory> factories;
  return factories;
}

}  // namespace

WorkKind::WorkKind(std::string name, Factory factory) : name_(std::move(name)) {
  if (!part_factories().emplace(name_, std::move(factory)).second) {
    fail(ErrorCode::internal, "two kinds of work are called {}", name_);
  }
}

std::unique_ptr<RankWork> WorkKind::make(const std::string& name, std::string_view argument, Rank& rank) {
  const auto found = part_factories().find(name);
  if (found == part_factories().end()) {
    fail(ErrorCode::internal, "rank {} does not know the work {}; run the same program on every rank",
         rank.number, name);
  }
  return found->second(argument, rank);
}

std::vector<std::uint32_t> all_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace rankscope
