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

std::vector<std::string> Source::files(RankCache& cache) const {
  if (derivation.empty() && paths.size() == 1 && is_store(paths[0]))
    return {StoreRef{paths[0]}.manifest_path()};
  return open(cache)->source_files();
}

}  // namespace rankscope
