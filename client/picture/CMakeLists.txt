pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
rankscope_library(picture USES rankscope_output PRIVATE PkgConfig::CAIRO)
