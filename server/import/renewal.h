#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/error.h"
#include "server/base/job.h"
#include "server/store/layout.h"

/// Stores that cannot be served as they are: those of an earlier format, and those whose index is damaged.
/// The index follows from the other files, so damage to it loses nothing.
namespace rankscope {

enum class FileGroup { data, index };

/// Whether reading a store failed because one of its files is damaged or missing.
inline bool is_damage(const Error& error) {
  return error.code() == ErrorCode::corrupt || error.code() == ErrorCode::not_found;
}

/// Reads all files of one part. Returns why the first that is damaged or missing cannot be used.
std::optional<Error> find_damage(const Executor& executor, const StoreRef& store, const Manifest& manifest,
                                 FileGroup part);

struct Renewal {
  bool keeps_index = false;
  std::filesystem::copy_options transfer =
      std::filesystem::copy_options::none;  ///< It may link files instead.
};

/// Makes, in the empty folder `to`, a store in today's format from `manifest` and the data files of `from`.
void renew_store(Executor& executor, const StoreRef& from, Manifest manifest, const std::string& to,
                 Renewal how);

}  // namespace rankscope
