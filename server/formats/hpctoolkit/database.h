#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankscope::hpctoolkit {

inline constexpr std::string_view kLooseSuffix = ".hpctrace";
inline constexpr std::string_view kMergedFooter = "\xff\xff\xff\xff\xde\xad\xf0\x0d";

enum class Form {
  v4,       ///< meta.db, profile.db and trace.db.
  interim,  ///< experiment.xml, profile.db and trace.db.
  merged,   ///< experiment.xml and experiment.mt.
  loose,    ///< experiment.xml and a .hpctrace file for each thread.
};

/// The files of a database that a trace needs.
struct Database {
  Form form = Form::v4;
  std::string tree;
  std::string profiles;             ///< Names the lines of a trace.db. Empty if there is none.
  std::vector<std::string> traces;  ///< One, unless the form is `loose`.

  std::endian record_order() const { return form == Form::v4 ? std::endian::little : std::endian::big; }
};

/// The database that `paths` name, by its folder or by its files; absent if they name none.
/// Throws if the folder is HPCToolkit's but holds nothing that can be shown.
std::optional<Database> find_database(const std::vector<std::string>& paths);

}  // namespace rankscope::hpctoolkit
