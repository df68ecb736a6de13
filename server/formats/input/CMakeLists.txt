find_package(ZLIB REQUIRED)
rankscope_library(format_input USES rankscope_model PRIVATE ZLIB::ZLIB PkgConfig::ZSTD)

# The C library has iconv, but the header of a separate libiconv, as in a conda environment, hides that one.
find_library(ICONV iconv)
if(ICONV)
  target_link_libraries(rankscope_format_input PRIVATE ${ICONV})
endif()
