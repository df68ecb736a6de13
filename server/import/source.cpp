#include "server/import/source.h"

#include <map>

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
  return files(*open(cache));
}

SourceFiles Source::files(const Reader& reader) const {
  SourceFiles found{reader.source_files(), reader.skipped_files()};
  for (const Omission& omission : omissions(reader)) found.skipped.push_back(omission.message);
  return found;
}

std::vector<Omission> Source::omissions(const Reader& reader) const {
  return derivation.empty() ? find_omissions(paths, reader) : std::vector<Omission>();
}

}  // namespace rankscope
