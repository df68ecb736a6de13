#pragma once

#include <functional>
#include <memory>

#include "server/import/run_file.h"
#include "server/import/writer_catalog.h"
#include "server/model/rules.h"

namespace rankscope {

/// The sink of one reading thread. Steps and attributes go straight to the store, other events to the spill.
class StoreSink : public TraceSink {
 public:
  static std::unique_ptr<StoreSink> make(CheckedFileWriter& data, CheckedFileWriter& spill,
                                         std::uint32_t shards, const SortSpace& space, const Rules& rules);

  /// `on_progress` is given the share of the part that is done, and may throw. Parts of different sources
  /// share no communicator, track identity or key of a process.
  virtual void begin_part(std::uint32_t part, std::uint32_t source,
                          std::function<void(double)> on_progress) = 0;
  virtual void end_part() = 0;
  /// After the last part.
  virtual WriterCatalog finish() = 0;
};

}  // namespace rankscope
