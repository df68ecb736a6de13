# libotf2 comes from pkg-config, or from the otf2-config that a Score-P module puts on the PATH.
pkg_check_modules(OTF2 QUIET IMPORTED_TARGET GLOBAL otf2>=3.0)
if(OTF2_FOUND)
  add_library(Otf2::Otf2 ALIAS PkgConfig::OTF2)
else()
  include(FromConfigTool.cmake)
endif()

if(TARGET Otf2::Otf2)
  rankscope_library(format_otf2 USES rankscope_format_facts Otf2::Otf2 PRIVATE rankscope_format_input)
else()
  message(WARNING "libotf2 3.0 or later is missing, so this build reads no OTF2 and has no rankscope-synth. "
                  "Install libopen-trace-format2-dev, or load a Score-P module that brings otf2-config.")
  add_library(rankscope_format_otf2 STATIC anchor.cpp absent/reader.cpp)
  target_link_libraries(rankscope_format_otf2 PUBLIC rankscope_model)
endif()
