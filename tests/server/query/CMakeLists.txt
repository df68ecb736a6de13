rankscope_test(query rankscope_test_serving)
target_compile_options(test_query PRIVATE -O1)  # The plain scans are slow.
