rankscope_library(base USES rankscope_common)
