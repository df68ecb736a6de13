rankscope_library(fit USES rankscope_query)
