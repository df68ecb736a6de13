#pragma once

#include <exception>
#include <filesystem>
#include <memory>
#include <string>

#include "server/sql/allowance.h"
#include "server/store/trace.h"

namespace rankscope::sql {

/// The only file system that a statement sees. It opens no file by name, and keeps SQLite's temporary files
/// beside the cache, nameless and within the allowance. It must outlive the database that uses it.
class TemporarySpace {
 public:
  /// Why a file failed is put in `failure`.
  TemporarySpace(const Trace& trace, Allowance allowance, std::exception_ptr& failure);
  ~TemporarySpace();
  TemporarySpace(const TemporarySpace&) = delete;
  TemporarySpace& operator=(const TemporarySpace&) = delete;

  /// By which SQLite knows it.
  const std::string& name() const { return name_; }

 private:
  struct File;
  const std::filesystem::path& folder();

  const Trace& trace_;
  Allowance allowance_;
  std::exception_ptr& failure_;
  std::string name_;
  std::filesystem::path folder_;  ///< Empty until a file is needed.
  struct System;
  std::unique_ptr<System> system_;
};

}  // namespace rankscope::sql
