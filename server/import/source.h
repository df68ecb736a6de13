#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "server/base/job.h"
#include "server/formats/registry.h"
#include "server/model/reader.h"

namespace rankscope {

/// The files that a trace depends on, as `Reader` defines them. Packable.
struct SourceFiles {
  std::vector<std::string> read;
  std::vector<std::string> skipped;

  auto fields() { return std::tie(read, skipped); }
};

/// What to import, in a form that every rank can make a Reader from.
struct Source {
  std::vector<std::string> paths;  ///< Absolute.
  ReadOptions options;
  /// For a trace that is derived from another: the name of a Derivation, and its argument.
  std::string derivation;
  std::string argument;
  bool copies_store = false;  ///< Its functions keep their categories, and its tracks their kinds and order.

  std::unique_ptr<Reader> open(RankCache& cache) const;
  /// The paths may also name a store.
  SourceFiles files(RankCache& cache) const;
  /// These take a reader that `open` has made.
  SourceFiles files(const Reader& reader) const;
  std::vector<Omission> omissions(const Reader& reader) const;
  auto fields() { return std::tie(paths, options.time_unit_ns, derivation, argument, copies_store); }
};

/// Names a kind of Reader that is not a file format. Define each once, at namespace scope.
struct Derivation {
  using Factory = std::function<std::unique_ptr<Reader>(std::string_view argument, RankCache& cache)>;

  Derivation(std::string own_name, Factory factory);
  std::string name;
};

}  // namespace rankscope
