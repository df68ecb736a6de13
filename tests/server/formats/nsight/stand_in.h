#pragma once

#include <fmt/core.h>

#include <cstdlib>

#include "common/system.h"
#include "tests/support/scratch.h"

namespace rankscope::nsight::writer {

/// While it lives, the PATH has only a stand-in for nsys that runs `script`, or nothing.
class StandInNsys {
 public:
  explicit StandInNsys(const std::string& script) {
    if (!script.empty()) {
      const std::string text = fmt::format("#!/bin/sh\nPATH='{}'\necho \"$@\" >>'{}/calls'\n{}\n", path_,
                                           folder_.path().string(), script);
      std::filesystem::permissions(folder_.write("nsys", text), std::filesystem::perms::owner_all);
    }
    setenv("PATH", folder_.path().c_str(), 1);
  }
  ~StandInNsys() { setenv("PATH", path_.c_str(), 1); }
  StandInNsys(const StandInNsys&) = delete;
  StandInNsys& operator=(const StandInNsys&) = delete;

  std::string calls() const { return testing::contents_of(folder_.path() / "calls"); }

 private:
  std::string path_ = environment("PATH");
  testing::ScratchFolder folder_;
};

/// The stand-in's reports are a line and then the export.
inline const std::string kReportLine = "NVIDIA Tegra Profiler Report\n";
inline const std::string kExportScript = R"(for word; do
  case $word in --help) exit ;; --output=*) output=${word#*=} ;; esac
done
tail -n +2 "$word" >"$output")";

}  // namespace rankscope::nsight::writer
