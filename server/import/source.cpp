#include "server/import/source.h"

#include <map>

#include "server/formats/registry.h"
#include "server/store/layout.h"

namespace rankscope {
namespace {

std::map<std::string, Derivation::Factory>& derivations() {
  static std::map<std::string, Derivation::Factory> factories;
  return factories;
}

}  // namespace

Derivation::Derivation(std::string own_name, Factory factory) : name(std::move(own_name)) {
  derivations().emplace(name, std::move(factory));
}

std::unique_ptr<Reader> Source::open(RankCache& cache) const {
  return derivation.empty() ? open_reader(paths, options) : derivations().at(derivation)(argument, cache);
}

SourceFiles Source::files(RankCache& cache) const {
  if (derivation.empty() && paths.size() == 1 && is_store(paths[0]))
    return {.read = {StoreRef{paths[0]}.manifest_path()}};
  return SourceFiles::of(*open(cache));
}

}  // namespace rankscope
