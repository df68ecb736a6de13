rankscope_library(query USES rankscope_store PRIVATE PkgConfig::RE2 PkgConfig::XXHASH)
