pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
rankscope_library(format_input USES rankscope_model PRIVATE PkgConfig::ISAL Threads::Threads PkgConfig::ZSTD)

# The C library has iconv, but the header of a separate libiconv, as in a conda environment, hides that one.
find_library(ICONV iconv)
if(ICONV)
  target_link_libraries(rankscope_format_input PRIVATE ${ICONV})
endif()
