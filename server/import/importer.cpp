#include "server/import/importer.h"

#include <filesystem>

#include "common/error.h"
#include "common/text.h"
#include "server/import/cache.h"
#include "server/import/staging.h"
#include "server/model/categories.h"
#include "server/model/pack.h"

namespace rankscope {
namespace {

/// Opens a store on a rank, so that a rank that cannot says so now.
class OpenPart final : public Part {
 public:
  OpenPart(std::string_view argument, Rank& rank) {
    try {
      Trace::shared(unpack<StoreRef>(argument), rank.cache);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) throw;
      fail(ErrorCode::unavailable, "rank {} {}; every node must see that folder", rank.number, error.what());
    }
  }
  void work(std::span<const Item> /*items*/, Worker& /*worker*/) override {}
};

const PartKind kOpenPart = PartKind::of<OpenPart>("open");

std::shared_ptr<const Trace> open_everywhere(Executor& executor, const std::string& folder) {
  StoreRef store{folder};
  read_manifest(store);
  auto trace = Trace::shared(store, executor.front().cache);
  for (const std::uint32_t number : trace->manifest().files) trace->file(number);
  executor.run({.kind = kOpenPart, .argument = pack(store), .on_every_rank = true},
               [](const std::string&) {});
  return trace;
}

/// Null unless the folder holds a whole cache of these very files.
std::shared_ptr<const Trace> open_if_current(Executor& executor, const std::string& folder,
                                             std::uint64_t fingerprint) {
  try {
    StoreRef store{folder};
    return read_manifest(store).fingerprint == fingerprint ? open_everywhere(executor, folder) : nullptr;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt && error.code() != ErrorCode::not_found) throw;
    return nullptr;
  }
}

std::string title_of(const std::vector<std::string>& paths) {
  const std::filesystem::path first = paths.front();
  const bool generic =
      paths.size() > 1 || first.filename() == "traces.otf2" || first.filename() == "eztrace_log.otf2";
  return to_utf8((generic ? first.parent_path() : first).filename().string());
}

/// A store has its times and categories for good, so an option that would change them must not pass
/// unnoticed.
void check_options_fit(const Trace& store, const ImportOptions& options) {
  const auto refuse = [&](std::string_view option) {
    fail(ErrorCode::bad_request, "{} is a store, which {} cannot change; import its source again",
         store.store().folder, option);
  };
  if (options.read.time_unit_ns) refuse("--time-unit");
  if (options.category_rules.empty()) return;
  const CategoryRules rules(options.category_rules);
  for (FunctionId function = 0; function < store.functions().size(); ++function) {
    if (rules.match(store.function_name(function)).value_or(store.category(function)) !=
        store.category(function))
      refuse("--categories");
  }
}

void check_output_is_free(const std::string& output) {
  std::error_code ignored;
  if (std::filesystem::exists(output, ignored) &&
      !(std::filesystem::is_directory(output) && std::filesystem::is_empty(output))) {
    fail(ErrorCode::bad_request, "{} already exists; remove it or choose another name", output);
  }
}

}  // namespace

Importer::Importer(Source source, ImportOptions options, RankCache& cache)
    : source_(std::move(source)), options_(std::move(options)) {
  source_.paths = absolute_paths(source_.paths);
  std::ranges::sort(source_.paths, natural_less);
  is_store_ = source_.derivation.empty() && !source_.paths.empty() && is_store(source_.paths.front());
  if (is_store_ && source_.paths.size() > 1) {
    fail(ErrorCode::bad_request, "{} is a store, which cannot be joined with other traces; name it alone",
         source_.paths.front());
  }
  if (!options_.output.empty()) {
    options_.output = absolute_paths({options_.output}).front();
    check_output_is_free(options_.output);
  }
  if (is_store_) {
    check_options_fit(Trace({source_.paths.front()}, cache), options_);
  } else {
    reader_ = source_.open(cache);
  }
}

std::shared_ptr<const Trace> Importer::open(Executor& executor, const OnProvisional& on_provisional,
                                            bool rebuild) {
  if (!options_.output.empty()) return write_output(executor);
  return is_store_ ? open_everywhere(executor, source_.paths.front())
                   : open_cached(executor, on_provisional, rebuild);
}

BuildRequest Importer::build_request(Executor& executor) {
  std::shared_ptr<Reader> reader =
      reader_ ? std::exchange(reader_, nullptr) : source_.open(executor.front().cache);
  return {
      .source = source_,
      .reader = std::move(reader),
      .options = options_,
      .manifest = {
          .name = title_of(source_.paths), .paths = source_.paths, .clocks_aligned = options_.align_clocks}};
}

std::string Importer::own_cache_folder() const {
  const std::string variant =
      pack(source_.options.time_unit_ns) + source_.derivation + CategoryRules(options_.category_rules).text();
  return cache_folder(source_.paths, variant, options_.cache_dir);
}

std::shared_ptr<const Trace> Importer::open_if_cached(Executor& executor) const {
  if (!is_cached() || !reader_) return nullptr;
  return open_if_current(executor, own_cache_folder(), fingerprint_of(reader_->source_files()));
}

std::shared_ptr<const Trace> Importer::open_cached(Executor& executor, const OnProvisional& on_provisional,
                                                   bool rebuild) {
  BuildRequest request = build_request(executor);
  const std::uint64_t fingerprint = fingerprint_of(request.reader->source_files());
  const std::string folder = own_cache_folder();
  if (auto cached = rebuild ? nullptr : open_if_current(executor, folder, fingerprint)) {
    // An import that was overtaken and then killed is followed by no other.
    StagingFolder::sweep(std::filesystem::path(folder).parent_path());
    return cached;
  }
  // Another server may have published it since, and that one must not be pulled away.
  if (is_store(folder) && (rebuild || !open_if_current(executor, folder, fingerprint)))
    StagingFolder::discard(folder);

  StagingFolder staging(folder, true);
  request.folder = staging.path();
  request.manifest.fingerprint = fingerprint;
  request.on_provisional = on_provisional;
  build_store(executor, std::move(request));
  while (!staging.publish()) {
    if (auto theirs = open_if_current(executor, folder, fingerprint)) return theirs;
    StagingFolder::discard(folder);
  }
  return open_everywhere(executor, folder);
}

std::shared_ptr<const Trace> Importer::write_output(Executor& executor) {
  StagingFolder staging(options_.output, false);
  if (is_store_) {
    const auto store = open_everywhere(executor, source_.paths.front());
    if (!store->manifest().sources.empty()) {
      fail(ErrorCode::bad_request, "{} is a cache that needs its source; import the source itself",
           source_.paths.front());
    }
    for (const std::uint32_t file : store->manifest().files)
      store->read({file, 0, store->file(file).size()});  // Checks it.
    std::filesystem::copy(source_.paths.front(), staging.path());
  } else {
    BuildRequest request = build_request(executor);
    request.folder = staging.path();
    request.self_contained = true;
    build_store(executor, std::move(request));
  }
  while (!staging.publish()) check_output_is_free(options_.output);
  return open_everywhere(executor, options_.output);
}

}  // namespace rankscope
