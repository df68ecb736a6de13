#pragma once

#include <functional>
#include <memory>

#include "server/import/digests.h"
#include "server/import/run_file.h"
#include "server/import/writer_catalog.h"
#include "server/model/rules.h"

namespace rankscope {

/// What a sink is to read next.
struct PartShare {
  std::uint32_t part = 0;
  /// Parts of different sources share no communicator, track identity or key of a process.
  std::uint32_t source = 0;
  // As `Division` describes them. Only one of the two counts more than 1.
  Share of_sink;
  Share of_reader;
  double wanted_fraction = 1;
  std::string unpacked_file;
};

/// The sink of one reading thread. Steps and attributes go straight to the store, other events to the spill.
class StoreSink : public TraceSink {
 public:
  static std::unique_ptr<StoreSink> make(CheckedFileWriter& data, CheckedFileWriter& spill,
                                         std::uint32_t shards, const SortSpace& space, const Rules& rules);

  /// `on_progress` is given the fraction of the part that is done, and may throw.
  virtual void begin_part(PartShare share, PartDigests digests, std::function<void(double)> on_progress) = 0;
  virtual void end_part() = 0;
  /// After the last part.
  virtual WriterCatalog finish() = 0;
};

}  // namespace rankscope
