rankscope_library(base USES rankscope_common)
add_subdirectory(sqlite)
