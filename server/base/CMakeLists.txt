pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
rankscope_library(base USES rankscope_common PRIVATE PkgConfig::XXHASH)
add_subdirectory(sqlite)
