rankscope_library(compare USES rankscope_query)
