rankscope_library(output USES rankscope_client)
