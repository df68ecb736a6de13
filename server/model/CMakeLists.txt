pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
rankscope_library(model USES rankscope_base PRIVATE PkgConfig::XXHASH PkgConfig::RE2)
