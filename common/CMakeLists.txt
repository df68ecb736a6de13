pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
rankscope_library(common USES rankscope_proto fmt::fmt Threads::Threads PRIVATE PkgConfig::ZSTD)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS RANKSCOPE_VERSION="${PROJECT_VERSION}")
