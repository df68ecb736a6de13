#pragma once

#include <cstdint>
#include <memory>

#include "server/formats/hpctoolkit/database.h"
#include "server/formats/hpctoolkit/line.h"

namespace rankscope::hpctoolkit {

/// Says whose samples each line of a trace.db holds, from the identifier tuples in profile.db.
class ProfileDb {
 public:
  /// A file that is missing or damaged costs only the names, with a warning.
  ProfileDb(const Database& database, KindNames kinds, TraceSink& sink);

  /// A line with the process and track of a profile, and no records yet.
  Line identify(std::uint32_t profile) const;

 private:
  struct Identifier {
    std::uint32_t kind = 0;
    std::uint64_t logical = 0;
    std::uint64_t physical = 0;
  };

  void open(const std::string& path);
  std::vector<Identifier> tuple(std::uint32_t profile) const;
  void apply(const Identifier& identifier, Line& line) const;

  Form form_;
  KindNames kinds_;
  TraceSink& sink_;
  std::shared_ptr<const BinaryFile> file_;  ///< Null if it cannot be read.
  Array profiles_;
};

}  // namespace rankscope::hpctoolkit
