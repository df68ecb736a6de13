#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/error.h"
#include "server/model/job.h"
#include "server/store/layout.h"

/// A store's index follows from its other files, so damage to it loses nothing.
namespace rankscope {

enum class StorePart { data, index };

/// Whether reading a store failed because one of its files is damaged or missing.
inline bool is_damage(const Error& error) {
  return error.code() == ErrorCode::corrupt || error.code() == ErrorCode::not_found;
}

/// Reads all files of one part. Returns why the first that is damaged or missing cannot be used.
std::optional<Error> find_damage(const Executor& executor, const StoreRef& store, const Manifest& manifest,
                                 StorePart part);

/// Makes, in the empty folder `to`, a store with `manifest` and a new index. `transfer` says whether the data
/// files of `from` are copied or linked.
void reindex(Executor& executor, const StoreRef& from, Manifest manifest, const std::string& to,
             std::filesystem::copy_options transfer);

}  // namespace rankscope
