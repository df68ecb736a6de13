find_package(ZLIB REQUIRED)
rankscope_library(format_input USES rankscope_model PRIVATE ZLIB::ZLIB PkgConfig::ZSTD)
