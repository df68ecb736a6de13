rankscope_library(clocks USES rankscope_derive)
