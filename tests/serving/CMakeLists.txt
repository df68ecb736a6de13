rankscope_library(test_serving USES rankscope_engine rankscope_test_support)
target_compile_options(rankscope_test_serving PRIVATE $<$<CONFIG:Release>:-O1>)
