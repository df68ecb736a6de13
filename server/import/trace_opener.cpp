#include "server/import/trace_opener.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "common/staging.h"
#include "common/text.h"
#include "server/base/pack.h"
#include "server/import/cache.h"
#include "server/import/renewal.h"
#include "server/import/warnings.h"
#include "server/model/rules.h"

namespace rankscope {
namespace {

/// Opens a store on a rank, so that a rank that cannot says so now.
class OpenWork final : public RankWork {
 public:
  OpenWork(std::string_view argument, Rank& rank) {
    try {
      Trace::shared(unpack<StoreRef>(argument), rank.cache);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) throw;
      fail(ErrorCode::unavailable, "rank {} {}; every node must see that folder", rank.number, error.what());
    }
  }
  void work(std::span<const Item> /*items*/, Worker& /*worker*/) override {}
};

class CloseWork final : public RankWork {
 public:
  CloseWork(std::string_view argument, Rank& rank) {
    rank.cache.drop(Trace::cache_key(unpack<StoreRef>(argument)));
  }
  void work(std::span<const Item> /*items*/, Worker& /*worker*/) override {}
};

const WorkKind kOpenWork = WorkKind::of<OpenWork>("open");
const WorkKind kCloseWork = WorkKind::of<CloseWork>("close");

void run_everywhere(Executor& executor, const WorkKind& kind, const StoreRef& store) {
  executor.run({.kind = kind, .argument = pack(store), .on_every_rank = true}, [](const std::string&) {});
}

std::shared_ptr<const Trace> open_everywhere(Executor& executor, const std::string& folder) {
  StoreRef store{folder};
  read_manifest(store);
  auto trace = Trace::shared(store, executor.front().cache);
  for (const std::uint32_t number : trace->manifest().files) trace->file(number);
  trace->check_sources();
  run_everywhere(executor, kOpenWork, store);
  return trace;
}

/// Null unless the folder holds a whole cache of these very files.
std::shared_ptr<const Trace> open_if_current(Executor& executor, const std::string& folder,
                                             std::uint64_t fingerprint) {
  try {
    StoreRef store{folder};
    return read_manifest(store).fingerprint == fingerprint ? open_everywhere(executor, folder) : nullptr;
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    return nullptr;
  }
}

/// Opens the cache in `folder`. Unless that is current and not to be rebuilt, `build` first makes it, in the
/// folder that it is given.
std::shared_ptr<const Trace> open_or_build(Executor& executor, const std::string& folder,
                                           std::uint64_t fingerprint, bool rebuild,
                                           const std::function<void(const std::string&)>& build) {
  if (auto cached = rebuild ? nullptr : open_if_current(executor, folder, fingerprint)) {
    // An import that was overtaken and then killed is followed by no other.
    StagingFolder::sweep(std::filesystem::path(folder).parent_path());
    return cached;
  }
  const Destination cache = cache_destination(folder);
  // Another server may have published it since, and that one must not be pulled away.
  if (is_store(folder) && (rebuild || !open_if_current(executor, folder, fingerprint))) cache.remove();

  const StagingFolder staging(folder, true);
  build(staging.path());
  mark_as_cache(staging.path(), folder);
  while (!cache.try_publish(staging.path())) {
    if (auto theirs = open_if_current(executor, folder, fingerprint)) return theirs;
    cache.remove();
  }
  return open_everywhere(executor, folder);
}

/// Fails if a source file changes meanwhile, since the store would then mix two traces.
void build_from_steady_files(Executor& executor, BuildRequest request) {
  const std::vector<std::string> files = request.ready.reader->source_files();
  const auto state_of = [](const std::string& file) { return fingerprint_of({.read = {file}}); };
  std::vector<std::uint64_t> states(files.size());
  std::ranges::transform(files, states.begin(), state_of);
  build_store(executor, std::move(request));
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (state_of(files[i]) == states[i]) continue;
    fail(ErrorCode::unavailable,
         "{} changed while it was read; try again once nothing writes to it, or open a copy", files[i]);
  }
}

/// The copy is sound: a damaged index is made again, and any other damage is thrown.
void copy_store(Executor& executor, const std::string& from, const std::string& to) {
  StoreRef store{from};
  Manifest manifest = read_manifest(store);
  if (!manifest.sources.empty())
    fail(ErrorCode::bad_request, "{} is a cache that needs its source; import the source itself", from);
  if (const auto damage = find_damage(executor, store, manifest, FileGroup::data)) throw Error(*damage);
  const bool is_cache = std::exchange(manifest.fingerprint, 0) != 0;  // The copy is the user's own.
  const bool has_sound_index = !find_damage(executor, store, manifest, FileGroup::index);
  if (!is_cache && has_sound_index && manifest.version == kStoreVersion)
    return std::filesystem::copy(from, to);
  renew_store(executor, store, manifest, to, {.keeps_index = has_sound_index});
}

std::string title_of(const std::vector<std::string>& paths) {
  const std::filesystem::path first = paths.front();
  const bool generic =
      paths.size() > 1 || first.filename() == "traces.otf2" || first.filename() == "eztrace_log.otf2";
  return to_utf8((generic ? first.parent_path() : first).filename().string());
}

[[noreturn]] void refuse_for_store(const std::string& store, std::string_view option) {
  fail(ErrorCode::bad_request, "{} is a store, which {} cannot change; import its source again", store,
       option);
}

/// A store has its meanings for good, so rules that would change them must not pass unnoticed.
void check_rules_fit(const Trace& store, const std::string& path, const ImportOptions& options) {
  if (options.category_rules.empty() || options.rules_are_default) return;
  const Rules rules(options.category_rules);
  for (FunctionId function = 0; function < store.functions().size(); ++function) {
    const Meaning stored = store.meaning(function);
    const Meaning ruled = rules.meaning_of(store.function_name(function), {.settled = stored});
    if (ruled.category != stored.category || ruled.role != stored.role)
      refuse_for_store(path, "--categories");
  }
}

}  // namespace

void close_everywhere(Executor& executor, const StoreRef& store) {
  run_everywhere(executor, kCloseWork, store);
}

TraceOpener::TraceOpener(Source source, ImportOptions options, RankCache& cache)
    : source_(std::move(source)), options_(std::move(options)) {
  source_.paths = absolute_paths(source_.paths);
  std::ranges::sort(source_.paths, natural_less);
  is_store_ = source_.derivation.empty() && !source_.paths.empty() && is_store(source_.paths.front());
  if (is_store_ && source_.paths.size() > 1) {
    fail(ErrorCode::bad_request, "{} is a store, which cannot be joined with other traces; name it alone",
         source_.paths.front());
  }
  if (!options_.output.empty())
    output_.emplace(options_.output, OutputKind{.name = "store", .is_folder = true}, source_.paths);
  if (is_store_) {
    StoreRef store{source_.paths.front()};
    is_current_store_ = read_manifest(store).version == kStoreVersion;
    if (options_.read.time_unit_ns) refuse_for_store(store.folder, "--time-unit");
  } else {
    reader_ = source_.open(cache);
  }
}

std::shared_ptr<const Trace> TraceOpener::open(Executor& executor, const EarlyViews& early, bool rebuild) {
  if (output_) return write_output(executor);
  if (!is_store_) return open_cached(executor, early, rebuild);
  auto trace = open_store(executor, rebuild);
  check_rules_fit(*trace, source_.paths.front(), options_);
  return trace;
}

BuildRequest TraceOpener::build_request(Executor& executor) {
  std::shared_ptr<Reader> reader =
      reader_ ? std::exchange(reader_, nullptr) : source_.open(executor.front().cache);
  WarningLog warnings;
  for (const Omission& omission : source_.omissions(*reader)) warnings.add(omission.kind, omission.message);
  return {.ready = {source_, std::move(reader)},
          .options = options_,
          .manifest = {.name = title_of(source_.paths),
                       .paths = source_.paths,
                       .clocks_aligned = options_.align_clocks,
                       .warnings = warnings.sorted()}};
}

std::string TraceOpener::own_cache_folder() const {
  const std::string variant =
      pack(source_.options.time_unit_ns) + source_.derivation + Rules(options_.category_rules).text();
  return cache_folder(source_.paths, variant, options_.cache_dir);
}

std::shared_ptr<const Trace> TraceOpener::open_if_cached(Executor& executor) const {
  if (!can_rebuild() || !reader_) return nullptr;
  return open_if_current(executor, own_cache_folder(), fingerprint_of(source_.files(*reader_)));
}

std::shared_ptr<const Trace> TraceOpener::open_cached(Executor& executor, const EarlyViews& early,
                                                      bool rebuild) {
  BuildRequest request = build_request(executor);
  const std::uint64_t fingerprint = fingerprint_of(source_.files(*request.ready.reader));
  request.manifest.fingerprint = fingerprint;
  request.early = early;
  return open_or_build(executor, own_cache_folder(), fingerprint, rebuild, [&](const std::string& folder) {
    request.folder = folder;
    build_from_steady_files(executor, std::move(request));
  });
}

std::shared_ptr<const Trace> TraceOpener::open_store(Executor& executor, bool rebuild) {
  StoreRef store{source_.paths.front()};
  const auto open_with_own_index = [&](bool anew) {
    return is_current_store_ ? open_everywhere(executor, store.folder) : open_stand_in(executor, true, anew);
  };
  try {
    if (!rebuild) return open_with_own_index(false);
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
  }
  try {
    if (const Manifest manifest = read_manifest(store);
        find_damage(executor, store, manifest, FileGroup::index))
      return open_stand_in(executor, false, !is_current_store_ || stand_in_.has_value());
  } catch (const std::exception&) {
    executor.check();  // Otherwise the store is served as it is, and its damage is reported where it is met.
  }
  return open_with_own_index(true);
}

std::shared_ptr<const Trace> TraceOpener::open_stand_in(Executor& executor, bool keeps_index, bool anew) {
  StoreRef store{source_.paths.front()};
  Manifest manifest = read_manifest(store);
  manifest.fingerprint = fingerprint_of(source_.files(executor.front().cache));
  if (!keeps_index) {
    manifest.paths = source_.paths;
    manifest.warnings.push_back(
        {"damaged_index", 1,
         fmt::format(
             "the index of {0} is damaged and was made again in a cache; `rankscope import {0} -o NEW` "
             "writes a sound store",
             store.folder)});
  }
  auto trace =
      open_or_build(executor, own_cache_folder(), manifest.fingerprint, anew, [&](const std::string& folder) {
        renew_store(executor, store, manifest, folder,
                    {keeps_index, std::filesystem::copy_options::create_symlinks});
        // Each stand-in has the store's id, so no rank would tell the new from the old.
        close_everywhere(executor, stand_in_.value_or(StoreRef{own_cache_folder(), store.id}));
      });
  stand_in_ = trace->store();
  return trace;
}

std::shared_ptr<const Trace> TraceOpener::write_output(Executor& executor) {
  const StagingFolder staging(output_->path(), false);
  if (is_store_) {
    copy_store(executor, source_.paths.front(), staging.path());
    check_rules_fit(Trace({staging.path()}, executor.front().cache), source_.paths.front(), options_);
  } else {
    BuildRequest request = build_request(executor);
    request.folder = staging.path();
    request.self_contained = true;
    build_from_steady_files(executor, std::move(request));
  }
  output_->publish(staging.path());
  return open_everywhere(executor, output_->path());
}

}  // namespace rankscope
