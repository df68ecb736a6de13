rankscope_library(store USES rankscope_model PRIVATE PkgConfig::XXHASH)
