rankscope_library(import USES rankscope_store PRIVATE rankscope_formats PkgConfig::XXHASH)
