rankscope_test(query rankscope_test_serving)
target_compile_options(test_query PRIVATE $<$<CONFIG:Release>:-O1>)  # The plain scans are slow.
set_tests_properties(query PROPERTIES COST 50)  # Long under sanitizers, so it starts early.
