#include "server/import/source.h"

#include <map>

#include "server/formats/registry.h"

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

}  // namespace rankscope
